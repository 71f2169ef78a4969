#include "base/escape.h"

#include "base/text.h"

void escape_printable(struct buffer *out, const char *text)
{
	while (*text) {
		size_t plain = 0;
		while (text[plain] >= ' ' && text[plain] <= '~')
			plain++;
		buffer_put(out, text, plain);
		text += plain;
		if (!*text)
			break;
		uint32_t code_point;
		size_t length = text_decode_utf8(text, &code_point);
		if (length && !text_is_control(code_point)) {
			buffer_put(out, text, length);
			text += length;
		} else {
			char escaped[5];
			snprintf(escaped, sizeof(escaped), "\\x%02x", (unsigned char)*text++);
			buffer_put_text(out, escaped);
		}
	}
}
