#include "base/text/number_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

static bool read_number(const char **text, uint64_t *out)
{
	if (!isdigit((unsigned char)**text))
		return false;
	*out = strtoull(*text, (char **)text, 10);
	return true;
}

/* Returns whether the list is valid. */
static bool scan(const char *list, uint64_t number, bool *found, uint64_t *count)
{
	list += strspn(list, SEPARATORS);
	do {
		uint64_t first;
		if (!read_number(&list, &first))
			return false;
		uint64_t last = first;
		if (*list == '-' && (list++, !read_number(&list, &last) || last < first))
			return false;
		*found |= first <= number && number <= last;
		*count += last - first + 1;
		list += strspn(list, SEPARATORS);
	} while (*list);
	return true;
}

bool number_list_is_valid(const char *list)
{
	bool found = false;
	return scan(list, 0, &found, &(uint64_t){0});
}

bool number_list_has(const char *list, uint64_t number)
{
	bool found = false;
	return scan(list, number, &found, &(uint64_t){0}) && found;
}

uint64_t number_list_count(const char *list)
{
	uint64_t count = 0;
	return scan(list, 0, &(bool){false}, &count) ? count : 0;
}
