#include "base/text/suggest.h"

#include <ctype.h>

#include "base/text/text.h"

enum { MAX_WANTED = 64, MAX_NAME = 256, MAX_SHOWN = 100 };

/* The edits that turn `wanted` into some part of `name`, whatever the letter case; a part, so that
 * "slove" finds "grid::solve(int)". Of equals, the name closest in length is nearest. */
static size_t distance(const char *wanted, const char *name)
{
	size_t rows = strnlen(wanted, MAX_WANTED), length = strnlen(name, MAX_NAME);
	size_t edits[MAX_WANTED + 1], least = rows;
	for (size_t i = 0; i <= rows; i++)
		edits[i] = i;
	for (size_t at = 0; at < length; at++) {
		size_t diagonal = 0;
		int letter = tolower((unsigned char)name[at]);
		for (size_t i = 1; i <= rows; i++) {
			size_t replaced =
				diagonal + (tolower((unsigned char)wanted[i - 1]) != letter);
			diagonal = edits[i];
			edits[i] = MIN(replaced, MIN(edits[i], edits[i - 1]) + 1);
		}
		least = MIN(least, edits[rows]);
	}
	return least * (MAX_NAME + 1) + MAX(length, rows) - MIN(length, rows);
}

void suggestions_offer(struct suggestions *nearest, const char *name)
{
	size_t far = distance(nearest->wanted, name), place = 0;
	for (;
	     place < SUGGESTION_COUNT && nearest->names[place] && nearest->distances[place] <= far;
	     place++)
		if (text_equal(nearest->names[place], name))
			return;
	if (place == SUGGESTION_COUNT)
		return;
	for (size_t i = SUGGESTION_COUNT - 1; i > place; i--) {
		nearest->names[i] = nearest->names[i - 1];
		nearest->distances[i] = nearest->distances[i - 1];
	}
	nearest->names[place] = name;
	nearest->distances[place] = far;
}

struct error *suggestions_advise(const struct suggestions *nearest, struct error *err)
{
	char list[SUGGESTION_COUNT * (MAX_SHOWN + 8)];
	int used = 0;
	for (size_t i = 0; i < SUGGESTION_COUNT && nearest->names[i]; i++)
		used += snprintf(list + used, sizeof(list) - used, "%s'%.*s%s'", i ? ", " : "",
				 MAX_SHOWN, nearest->names[i],
				 strlen(nearest->names[i]) > MAX_SHOWN ? "..." : "");
	return used ? error_advise(err, "the nearest: %s", list) : err;
}
