#include "analysis/filter/bare_name.h"

#include "base/macros.h"
#include "base/text/text.h"
#include "symbols/names/name_tokens.h"

static const char *skip_group(const char *name, const char *at)
{
	return name_after_group(name, at) ?: at + strlen(at);
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		at += text_starts_with(at, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	return at;
}

/* As in Python's "solve.<locals>.<lambda>", and unlike a template's arguments. */
static bool is_bracketed_word(const char *name, const char *at)
{
	return at > name && text_starts_with(at - 1, ".<");
}

const char *name_make_bare(const char *name, struct buffer *bare)
{
	bare->size = 0;
	for (const char *at = name; *at;) {
		struct name_token token = name_token_at(name, at);
		if (token.kind != TOKEN_OPEN || *at == '{' || is_bracketed_word(name, at)) {
			buffer_put(bare, at, token.length);
			at += token.length;
			at += token.length > 1 && text_starts_with(at, " <"); // "operator< <int>"
		} else if (*at == '(' && !name_starts_word(name, at)) {
			// Parameters end the name, unless it is of something local to the function.
			at = skip_qualifiers(skip_group(name, at));
			if (!text_starts_with(at, "::") && *at != '#') // as in {lambda(int)#1}
				break;
		} else {
			at = skip_group(name, at);
		}
	}
	return buffer_text(bare);
}

bool name_ends_with(const char *name, const char *wanted,
		    int (*compare)(const char *, const char *))
{
	if (strlen(wanted) > strlen(name))
		return false;
	const char *tail = name + strlen(name) - strlen(wanted);
	return name_starts_word(name, tail) && compare(tail, wanted) == 0;
}
