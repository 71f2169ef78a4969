#include "runtimes/scripts/script_functions.h"

#include "base/cleanup.h"
#include "base/io/buffer.h"
#include "base/io/cursor.h"

void script_functions_fini(struct script_functions *functions)
{
	interner_fini(&functions->entries);
}

uint32_t script_functions_add(struct script_functions *functions, struct script_function function)
{
	SCOPED(buffer_fini) struct buffer entry = {0};
	buffer_put_le(&entry, function.line, sizeof(uint32_t));
	buffer_put(&entry, function.name, strlen(function.name) + 1);
	buffer_put(&entry, function.file, strlen(function.file) + 1);
	if (entry.failed)
		return NO_INDEX;
	pthread_mutex_lock(&functions->lock);
	uint32_t number = interner_add(&functions->entries, entry.data, entry.size);
	pthread_mutex_unlock(&functions->lock);
	return number;
}

struct script_function script_functions_get(struct script_functions *functions, uint32_t number)
{
	pthread_mutex_lock(&functions->lock);
	struct cursor entry = cursor_over(functions->entries.strings.items[number]);
	pthread_mutex_unlock(&functions->lock);
	struct script_function function = {.line = cursor_le32(&entry)};
	function.name = cursor_string(&entry);
	function.file = cursor_string(&entry);
	return function;
}
