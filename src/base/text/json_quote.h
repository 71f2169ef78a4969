/* The inside of a JSON string, piece by piece, for a stream or a buffer to take. It is valid UTF-8
 * and safe inside a <script> element. A byte that is not UTF-8 becomes the four characters \xNN. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"

struct json_quoting {
	const char *rest;
	struct bytes piece; // valid until the next step
	char escape[sizeof("\\uNNNN")];
};

/* Whether a character stands for itself whatever follows. */
static inline bool json_is_plain_character(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<';
}

bool json_quote_next(struct json_quoting *quoting);

/* Whether text is ASCII that needs no escape, in JSON or for a terminal. Nearly all is. */
bool json_is_plain(const char *text, size_t length);
