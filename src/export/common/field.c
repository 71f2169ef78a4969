#include "export/common/field.h"

#include "base/cleanup.h"
#include "base/text/text.h"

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

size_t field_put_text(struct buffer *out, const char *text, const char *reserved)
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
		uint8_t byte = *at;
		char escape[] = {'\\', 'x', "0123456789abcdef"[byte >> 4],
				 "0123456789abcdef"[byte & 15]};
		buffer_put(out, pending, at - pending);
		buffer_put(out, escape, sizeof(escape));
		characters += sizeof(escape);
		pending = ++at;
	}
	buffer_put(out, pending, at - pending);
	return characters;
}

void field_put_format(struct buffer *out, const char *format, ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	out->failed |= !text;
	buffer_put_text(out, text ?: "");
}
