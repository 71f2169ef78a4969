/* Untrusted text, made safe to show: each byte of a control character or of bad UTF-8 becomes \xNN.
 * Every writer takes that rule from here, and adds only its format's own quoting. */
#pragma once

#include <stdio.h>

#include "base/io/buffer.h"

struct escaped_byte {
	char text[sizeof("\\xNN")];
};

struct escaped_byte escape_byte(char byte);

/* How many bytes at the start need no escape, and are none of the `reserved` characters. */
size_t escape_plain_length(const char *text, const char *reserved);

/* Appends the text, with the `reserved` characters escaped too. */
void escape_reserved(struct buffer *out, const char *text, const char *reserved);

static inline void escape_printable(struct buffer *out, const char *text)
{
	escape_reserved(out, text, "");
}

/* Appends the text as one printable word that can be pasted into a shell. */
void escape_shell_word(struct buffer *out, const char *text);

/* The same as escape_printable, to a stream. It allocates nothing, so it can tell of a lack of
 * memory. */
void escape_write(FILE *stream, const char *text);
