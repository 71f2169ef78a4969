#include "symbols/names/name_tokens.h"

#include <ctype.h>

#include "base/text/text.h"

bool name_starts_word(const char *name, const char *at)
{
	return at == name || strchr(":. ", at[-1]);
}

/* Of "operator new[]", or of the "operator<" in "operator< <int>(int)". 0 for anything else. */
static size_t operator_length(const char *name, const char *at)
{
	size_t length = strlen("operator");
	if (!text_starts_with(at, "operator") || isalnum((unsigned char)at[length]) ||
	    at[length] == '_' || (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
		return 0;
	if (text_starts_with(at + length, "()") || text_starts_with(at + length, "[]"))
		return length + 2;
	if (at[length] == ' ')
		return length + strcspn(at + length, "<(");
	return length + strspn(at + length, at[length] == '<' ? "<=>" : "+-*/%^&|~!=>,");
}

struct name_token name_token_at(const char *name, const char *at)
{
	switch (*at) {
	case 'o':
		return (struct name_token){operator_length(name, at) ?: 1, TOKEN_TEXT};
	case '-':
		return (struct name_token){1 + (at[1] == '>'), TOKEN_TEXT};
	case '(':
		if (text_starts_with(at, ANONYMOUS_NAMESPACE))
			return (struct name_token){strlen(ANONYMOUS_NAMESPACE), TOKEN_TEXT};
		return (struct name_token){1, TOKEN_OPEN};
	case '<':
	case '[':
	case '{':
		return (struct name_token){1, TOKEN_OPEN};
	case '>':
	case ')':
	case ']':
	case '}':
		return (struct name_token){1, TOKEN_CLOSE};
	default:
		return (struct name_token){1, TOKEN_TEXT};
	}
}

const char *name_after_group(const char *name, const char *at)
{
	// Inside other brackets, an angle bracket may be a comparison, so it is not counted.
	size_t other = 0, angled = 0;
	do {
		struct name_token token = name_token_at(name, at);
		int step = (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
		if (*at != '<' && *at != '>')
			other += other || step > 0 ? step : 0;
		else if (!other)
			angled += step;
		at += token.length;
	} while (*at && (other || angled));
	return other || angled ? NULL : at;
}
