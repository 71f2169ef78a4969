#include "export/common/field.h"

#include "base/cleanup.h"
#include "base/text/escape.h"
#include "base/text/text.h"

size_t field_put_text(struct buffer *out, const char *text, const char *reserved)
{
	size_t start = out->size, characters = 0;
	if (*text == ' ')
		buffer_put_text(out, escape_byte(*text++).text);
	escape_reserved(out, text, reserved);
	if (out->size > start && out->data[out->size - 1] == ' ') {
		out->size--;
		buffer_put_text(out, escape_byte(' ').text);
	}
	for (size_t i = start; i < out->size; i++)
		characters += !text_is_continuation(out->data[i]);
	return characters;
}

void field_put_format(struct buffer *out, const char *format, ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	out->failed |= !text;
	buffer_put_text(out, text ?: "");
}
