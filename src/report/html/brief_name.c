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

const char *brief_name(const char *name, struct buffer *brief)
{
	brief->size = 0;
	for (const char *at = name; *at;) {
		struct name_token token = name_token_at(name, at);
		if (token.kind == TOKEN_OPEN &&
		    (strchr("<(", *at) || text_starts_with(at, "[abi:"))) {
			// Rust's "<T as Trait>::f" and Go's "p.(*T).f" have what matters inside.
			if (at == name || at[-1] == '.' || !(at = name_after_group(name, at)))
				return NULL;
			at += text_starts_with(at, " const") ? strlen(" const") : 0;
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
