#include "formats/field.h"

#include "base/text.h"

static size_t plain_length(const char *at, bool is_first, const char *reserved)
{
	if ((*at == ' ' && (is_first || !at[1])) || (*reserved && strchr(reserved, *at)))
		return 0;
	if (*at >= ' ' && *at <= '~')
		return 1;
	uint32_t code_point;
	size_t length = text_decode_utf8(at, &code_point);
	return length && !text_is_control(code_point) ? length : 0;
}

size_t field_write(FILE *stream, const char *text, const char *reserved)
{
	size_t characters = 0;
	const char *pending = text, *at = text;
	while (*at) {
		size_t length = plain_length(at, at == text, reserved);
		if (length) {
			at += length;
			characters++;
			continue;
		}
		fwrite_unlocked(pending, 1, at - pending, stream);
		characters += fprintf(stream, "\\x%02x", (unsigned char)*at);
		pending = ++at;
	}
	fwrite_unlocked(pending, 1, at - pending, stream);
	return characters;
}
