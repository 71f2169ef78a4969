#include "base/text/escape.h"

#include <ctype.h>

#include "base/text/text.h"

struct escaped_byte escape_byte(char byte)
{
	static const char digits[] = "0123456789abcdef";
	return (struct escaped_byte){{'\\', 'x', digits[(uint8_t)byte >> 4], digits[byte & 15]}};
}

size_t escape_plain_length(const char *text, const char *reserved)
{
	const char *end = text;
	for (;;) {
		while (*end >= ' ' && *end <= '~' && !(*reserved && strchr(reserved, *end)))
			end++;
		uint32_t code_point;
		size_t length = (uint8_t)*end > '~' ? text_decode_utf8(end, &code_point) : 0;
		if (!length || text_is_control(code_point))
			return end - text;
		end += length;
	}
}

void escape_reserved(struct buffer *out, const char *text, const char *reserved)
{
	while (*text) {
		size_t length = escape_plain_length(text, reserved);
		buffer_put(out, text, length);
		text += length;
		if (*text)
			buffer_put_text(out, escape_byte(*text++).text);
	}
}

void escape_write(FILE *stream, const char *text)
{
	while (*text) {
		size_t length = escape_plain_length(text, "");
		fwrite(text, 1, length, stream);
		text += length;
		if (*text)
			fputs(escape_byte(*text++).text, stream);
	}
}

void escape_shell_word(struct buffer *out, const char *text)
{
	bool is_plain = *text;
	for (const char *c = text; *c; c++)
		is_plain &= isalnum((unsigned char)*c) || strchr("/._+-,:@%", *c);
	buffer_put_text(out, is_plain ? "" : "'");
	while (*text) {
		size_t length = escape_plain_length(text, "'");
		buffer_put(out, text, length);
		text += length;
		if (*text)
			buffer_put_text(out, *text == '\'' ? "'\\''" : escape_byte(*text).text);
		text += !!*text;
	}
	buffer_put_text(out, is_plain ? "" : "'");
}
