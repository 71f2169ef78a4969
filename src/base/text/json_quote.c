#include "base/text/json_quote.h"

#include "base/text/escape.h"
#include "base/text/text.h"

/* "</" and "<!" could end a script element. */
static const char *skip_plain(const char *at)
{
	while (json_is_plain_character(*at) || (*at == '<' && at[1] != '/' && at[1] != '!'))
		at++;
	return at;
}

/* A C++ name can have thousands of characters, so all but the last few are tested in bulk. */
bool json_is_plain(const char *text, size_t length)
{
	typedef signed char block __attribute__((vector_size(16), aligned(1), may_alias));
	block special = {0};
	for (; length >= sizeof(block); text += sizeof(block), length -= sizeof(block)) {
		block c = *(const block *)text, next = *(const block *)(text + 1);
		special |= (c < ' ') | (c > '~') | (c == '"') | (c == '\\') |
			   ((c == '<') & ((next == '/') | (next == '!')));
	}
	uint64_t halves[2];
	memcpy(halves, &special, sizeof(halves));
	return !(halves[0] | halves[1]) && !*skip_plain(text);
}

/* Puts in `escape` what stands for the character at `at`, and returns that character's length. */
static size_t quote_character(struct json_quoting *quoting, const char *at)
{
	char *out = quoting->escape;
	uint32_t code_point;
	size_t length = text_decode_utf8(at, &code_point), room = sizeof(quoting->escape);
	if (!length)
		snprintf(out, room, "\\%s", escape_byte(*at).text);
	else if (code_point == '"' || code_point == '\\')
		snprintf(out, room, "\\%c", *at);
	else if (code_point == '<' || text_is_control(code_point))
		snprintf(out, room, "\\u%04x", (uint16_t)code_point);
	else
		*(char *)mempcpy(out, at, length) = '\0';
	return length ?: 1;
}

bool json_quote_next(struct json_quoting *quoting)
{
	const char *start = quoting->rest;
	if (!*start)
		return false;
	quoting->rest = skip_plain(start);
	quoting->piece = (struct bytes){(const uint8_t *)start, quoting->rest - start};
	if (!quoting->piece.size) {
		quoting->rest += quote_character(quoting, start);
		quoting->piece =
			(struct bytes){(const uint8_t *)quoting->escape, strlen(quoting->escape)};
	}
	return true;
}
