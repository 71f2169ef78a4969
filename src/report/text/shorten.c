#include "report/text/shorten.h"

#include "base/text/text.h"
#include "symbols/names/name_tokens.h"

#define ELLIPSIS "..."
enum { ELLIPSIS_WIDTH = 3 };

size_t shorten_width(const char *text)
{
	size_t width = 0;
	for (; *text; text++)
		width += !text_is_continuation(*text);
	return width;
}

const char *shorten_advance(const char *text, size_t columns)
{
	for (; *text && columns; columns--)
		while (text_is_continuation(*++text))
			;
	return text;
}

void shorten_start(char *text, size_t width)
{
	size_t present = shorten_width(text);
	if (present <= width || width <= ELLIPSIS_WIDTH)
		return;
	const char *kept = shorten_advance(text, present - width + ELLIPSIS_WIDTH);
	memmove(text + ELLIPSIS_WIDTH, kept, strlen(kept) + 1);
	memset(text, '.', ELLIPSIS_WIDTH);
}

void shorten_end(char *text, size_t width)
{
	if (shorten_width(text) > width && width > ELLIPSIS_WIDTH)
		memcpy((char *)shorten_advance(text, width - ELLIPSIS_WIDTH), ELLIPSIS,
		       sizeof(ELLIPSIS));
}

/* Replaces what is inside the brackets that open at this depth. */
static void collapse(char *text, char open, char close, int level)
{
	char *out = text, *inside = NULL;
	int depth = 0;
	for (const char *in = text; *in;) {
		struct name_token token = name_token_at(text, in);
		char bracket = token.kind == TOKEN_TEXT ? '\0' : *in;
		if (bracket == close && depth > 0 && depth-- == level && inside &&
		    out - inside > ELLIPSIS_WIDTH)
			out = (char *)memset(inside, '.', ELLIPSIS_WIDTH) + ELLIPSIS_WIDTH;
		// Rust's "<Type as Trait>::method" has the type there, not its arguments.
		bool qualifies = open == '<' && in == text;
		memmove(out, in, token.length);
		in += token.length;
		out += token.length;
		if (bracket == open && !qualifies && ++depth == level)
			inside = out;
	}
	*out = '\0';
}

/* Drops as few of the outer scopes as will make it fit, or else all of them. */
static void drop_scopes(char *text, size_t width)
{
	size_t left = shorten_width(text);
	const char *kept = text;
	int depth = 0;
	struct name_token token;
	for (const char *at = text; *at; at += token.length) {
		token = name_token_at(text, at);
		depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
		if (depth || !text_starts_with(at, "::") || at - text < ELLIPSIS_WIDTH)
			continue;
		for (; kept < at + 2; kept++)
			left -= !text_is_continuation(*kept);
		if (left + ELLIPSIS_WIDTH <= width)
			break;
	}
	if (kept == text)
		return;
	memmove(text + ELLIPSIS_WIDTH, kept, strlen(kept) + 1);
	memset(text, '.', ELLIPSIS_WIDTH);
}

void shorten_name(char *text, size_t width)
{
	static const struct {
		char open, close;
		int level;
	} steps[] = {{'<', '>', 3}, {'<', '>', 2}, {'(', ')', 1}, {'<', '>', 1}};
	for (size_t i = 0; i < COUNT_OF(steps) && shorten_width(text) > width; i++)
		collapse(text, steps[i].open, steps[i].close, steps[i].level);
	if (shorten_width(text) > width)
		drop_scopes(text, width);
	shorten_end(text, width);
}
