#include "base/io/buffer.h"

#include <stdlib.h>

void buffer_fini(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

bool buffer_grow(struct buffer *buffer, size_t more)
{
	size_t capacity = MAX(buffer->size + more + 64, buffer->capacity * 2);
	uint8_t *data = more < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

const char *buffer_text(struct buffer *buffer)
{
	uint8_t *end = buffer_room(buffer, 1);
	if (!end || buffer->failed)
		return NULL;
	*end = 0;
	return (const char *)buffer->data;
}
