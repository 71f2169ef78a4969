#include "report/text/shorten.h"

#include "base/text/text.h"
#include "symbols/names/name_tokens.h"

#define ELLIPSIS "..."
enum { ELLIPSIS_WIDTH = 3, ADDRESS_WIDTH = 26, LONGEST_MEASURED = 4096 };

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

/* As those of Java, Python and Go are, and unlike "solve.part.0" or a file's. */
static bool is_dotted(const char *name)
{
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
		if ((dot[1] == '<' || dot[1] == '(' || (dot[1] >= 'A' && dot[1] <= 'Z')) &&
		    strchr(dot + 1, '.'))
			return !strstr(name, "::");
	return false;
}

/* Of the mark between two scopes, if one is at `at`. */
static size_t separator_length(const char *name, const char *at, bool has_dots)
{
	if (has_dots)
		return *at == '.' && at > name && at[-1] != '.' && at[1] != '.';
	return text_starts_with(at, "::") ? 2 : 0;
}

/* Where the scope after the one at `from` begins, or NULL. */
static const char *next_scope(const char *name, const char *from, bool has_dots)
{
	int depth = 0;
	struct name_token token;
	for (const char *at = from; *at; at += token.length) {
		token = name_token_at(name, at);
		depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
		size_t separator = depth ? 0 : separator_length(name, at, has_dots);
		if (separator)
			return at + separator;
	}
	return NULL;
}

/* Drops as few of the outer scopes as will make it fit, or else all of them. */
static void drop_scopes(char *text, size_t width)
{
	size_t left = shorten_width(text);
	const char *kept = text;
	bool has_dots = is_dotted(text);
	for (const char *scope = text; (scope = next_scope(text, scope, has_dots));) {
		if (scope <= text + ELLIPSIS_WIDTH)
			continue;
		for (; kept < scope; kept++)
			left -= !text_is_continuation(*kept);
		if (left + ELLIPSIS_WIDTH <= width)
			break;
	}
	if (kept == text)
		return;
	memmove(text + ELLIPSIS_WIDTH, kept, strlen(kept) + 1);
	memset(text, '.', ELLIPSIS_WIDTH);
}

/* Where the class of a name begins; or the name, if it has no scopes beyond that. */
static const char *find_class(const char *text)
{
	const char *class = text, *function = text;
	bool has_dots = is_dotted(text);
	for (const char *scope; (scope = next_scope(text, function, has_dots)); function = scope)
		class = function;
	return class;
}

/* Takes off the last "(...)" and the qualifiers after it, if that ends the name. */
static void drop_parameters(char *text)
{
	char *parameters = NULL;
	int depth = 0;
	struct name_token token;
	for (char *at = text; *at; at += token.length) {
		token = name_token_at(text, at);
		if (!depth && token.kind == TOKEN_OPEN && *at == '(' && !name_starts_word(text, at))
			parameters = at;
		else if (!depth && (*at == ':' || *at == '.'))
			parameters = NULL;
		depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
	}
	if (parameters)
		*parameters = '\0';
}

/* Rust's "<a::Type as b::Trait>::method" becomes "a::Type::method". */
static void drop_trait(char *text)
{
	const char *end = *text == '<' ? name_after_group(text, text) : NULL;
	const char *as = end ? strstr(text, " as ") : NULL;
	if (!as || as > end)
		return;
	size_t length = as - text - 1;
	memmove(text, text + 1, length);
	memmove(text + length, end, strlen(end) + 1);
}

static size_t class_width(const char *text)
{
	const char *class = find_class(text);
	return MIN(shorten_width(text), shorten_width(class) + ELLIPSIS_WIDTH);
}

/* "[libfoo.so+0x1a40]" is told from its neighbours only by its end. NULL for any other name. */
static const char *find_address(const char *text)
{
	return *text == '[' ? strstr(text, "+0x") : NULL;
}

static void shorten_brackets(char *text, size_t width)
{
	static const struct {
		char open, close;
		int level;
	} steps[] = {{'<', '>', 3}, {'<', '>', 2}, {'(', ')', 1}, {'<', '>', 1}};
	for (size_t i = 0; i < COUNT_OF(steps) && shorten_width(text) > width; i++)
		collapse(text, steps[i].open, steps[i].close, steps[i].level);
}

void shorten_name(char *text, size_t width)
{
	if (shorten_width(text) <= width)
		return;
	const char *address = find_address(text);
	if (address && shorten_width(address) + ELLIPSIS_WIDTH < width) {
		char *cut = (char *)shorten_advance(text, width - shorten_width(address) -
								  ELLIPSIS_WIDTH);
		memmove(cut + ELLIPSIS_WIDTH, address, strlen(address) + 1);
		memset(cut, '.', ELLIPSIS_WIDTH);
		return;
	}
	shorten_brackets(text, width);
	if (shorten_width(text) > width)
		drop_trait(text);
	if (class_width(text) > width)
		drop_parameters(text);
	if (shorten_width(text) > width)
		drop_scopes(text, width);
	shorten_end(text, width);
}

/* Leaves "...Class::method". */
static void shorten_to_class(char *text)
{
	if (find_address(text))
		return shorten_name(text, ADDRESS_WIDTH);
	shorten_brackets(text, 0);
	drop_trait(text);
	drop_parameters(text);
	shorten_name(text, class_width(text));
}

static void shorten_links(char *text)
{
	char *out = text, *link = text;
	for (;;) {
		char *joint = strchr(link, CHAIN_BLANK);
		if (joint)
			*joint = '\0';
		shorten_to_class(link);
		// Here an ellipsis stands for links.
		link += text_starts_with(link, ELLIPSIS) ? ELLIPSIS_WIDTH : 0;
		size_t length = strlen(link);
		out = (char *)memmove(out, link, length + 1) + length;
		if (!joint)
			return;
		*joint = CHAIN_BLANK;
		out = (char *)memmove(out, joint, CHAIN_JOINT) + CHAIN_JOINT;
		link = joint + CHAIN_JOINT;
	}
}

/* Puts an ellipsis in place of as few of the last links as will make it fit, or else of all but the
 * first two. */
static void drop_links(char *text, size_t width)
{
	const char *limit = shorten_advance(text, width - MIN(width, CHAIN_JOINT + ELLIPSIS_WIDTH));
	char *cut = strchr(strchr(text, CHAIN_BLANK) + CHAIN_JOINT, CHAIN_BLANK);
	for (char *joint = cut; joint && joint <= limit;
	     joint = strchr(joint + CHAIN_JOINT, CHAIN_BLANK))
		cut = joint;
	if (cut && strlen(cut) >= CHAIN_JOINT + ELLIPSIS_WIDTH)
		memcpy(cut + CHAIN_JOINT, ELLIPSIS, sizeof(ELLIPSIS));
}

void shorten_chain(char *text, size_t width)
{
	if (!strchr(text, CHAIN_BLANK))
		return shorten_name(text, width);
	if (shorten_width(text) > width)
		shorten_links(text);
	if (shorten_width(text) > width)
		drop_links(text, width);
	shorten_end(text, width);
	for (char *blank = text; (blank = strchr(blank, CHAIN_BLANK));)
		*blank = ' ';
}

size_t shorten_least_width(const char *text)
{
	size_t width = 0;
	for (int link = 0; link < 2 && text; link++) {
		const char *joint = strchr(text, CHAIN_BLANK);
		size_t length = joint ? (size_t)(joint - text) : strlen(text);
		char name[LONGEST_MEASURED];
		snprintf(name, sizeof(name), "%.*s", (int)MIN(length, sizeof(name)), text);
		shorten_to_class(name);
		width += shorten_width(name) + (joint ? CHAIN_JOINT : 0);
		text = joint ? joint + CHAIN_JOINT : NULL;
	}
	return width + (text ? ELLIPSIS_WIDTH : 0);
}
