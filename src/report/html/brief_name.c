#include "report/html/brief_name.h"

#include "base/text/text.h"
#include "symbols/names/name_tokens.h"

/* Only an instance of a template has its return type in its name. */
static const char *without_return_type(const char *name, const char *brief)
{
	const char *space = strrchr(brief, ' ');
	bool is_instance = strstr(name, ">(") || strstr(name, "> (");
	return is_instance && space && space[1] && !strstr(brief, "operator ") ? space + 1 : brief;
}

/* Whether a parenthesis holds the function itself, as in "void (*f<int>(int))(char)": so one is
 * written that returns a pointer to a function or to an array. */
static bool wraps_function(const char *start, const char *at, const char *after)
{
	return *at == '(' && (at == start || at[-1] == ' ') && after[-1] == ')' &&
	       (after[*after == ' '] == '(' || after[*after == ' '] == '[') &&
	       strcspn(at, "*&") < (size_t)(after - at);
}

const char *brief_name(const char *name, struct buffer *brief)
{
	brief->size = 0;
	const char *start = name, *end = name + strlen(name);
	for (const char *at = name; at < end;) {
		struct name_token token = name_token_at(name, at);
		if (token.kind == TOKEN_OPEN &&
		    (strchr("<(", *at) || text_starts_with(at, "[abi:"))) {
			// Rust's "<T as Trait>::f" and Go's "p.(*T).f" have what matters inside.
			const char *after = name_after_group(name, at);
			if (at == name || at[-1] == '.' || !after)
				return NULL;
			if (wraps_function(start, at, after)) {
				at += strcspn(at, "*&");
				start = at += strspn(at, "*&");
				end = after - 1;
				brief->size = 0;
				continue;
			}
			at = after + (text_starts_with(after, " const") ? strlen(" const") : 0);
			continue;
		}
		if (text_starts_with(at, ANONYMOUS_NAMESPACE))
			buffer_put_text(brief, "{anon}");
		else
			buffer_put(brief, at, token.length);
		at += token.length;
	}
	const char *text = buffer_text(brief);
	return text && !text_equal(text, name) ? without_return_type(name, text) : NULL;
}
