#include "base/text/escape.h"

#include "base/text/text.h"

void escape_printable(struct buffer *out, const char *text)
{
	while (*text) {
		size_t length = text_printable_length(text);
		buffer_put(out, text, length);
		text += length;
		if (*text) {
			char escaped[5];
			snprintf(escaped, sizeof(escaped), "\\x%02x", (unsigned char)*text++);
			buffer_put_text(out, escaped);
		}
	}
}
