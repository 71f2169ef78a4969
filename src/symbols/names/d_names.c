/* The grammar is in "Name Mangling", in the D specification's chapter on the ABI. */
#include "symbols/names/d_names.h"

#include <ctype.h>

#include "base/text/text.h"

/* References to earlier parts let a short name stand for one of any length. */
enum { MAX_STEPS = 20000, MAX_DEPTH = 64, MAX_OUTPUT = 64 * 1024 };

struct parser {
	const char *start, *at;
	struct buffer *out;
	size_t output_limit;
	size_t scopes_end; // the size of `out` after the last whole part of the function's own name
	unsigned steps, depth;
};

static bool read_type(struct parser *p);
static bool read_qualified(struct parser *p, bool is_symbol);

static bool take(struct parser *p, const char *code)
{
	bool is_there = text_starts_with(p->at, code);
	p->at += is_there ? strlen(code) : 0;
	return is_there;
}

static bool put(struct parser *p, const char *text)
{
	buffer_put_text(p->out, text);
	return true;
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool may_go_on(struct parser *p)
{
	return ++p->steps < MAX_STEPS && p->depth < MAX_DEPTH && p->out->size < p->output_limit;
}

static bool read_number(struct parser *p, size_t *out)
{
	const char *first = p->at;
	for (*out = 0; isdigit((unsigned char)*p->at) && *out < MAX_OUTPUT; p->at++)
		*out = *out * 10 + (*p->at - '0');
	return p->at > first;
}

static bool copy_span(struct parser *p, const char *set)
{
	size_t length = strspn(p->at, set);
	buffer_put(p->out, p->at, length);
	p->at += length;
	return length > 0;
}

static bool read_identifier(struct parser *p)
{
	size_t length;
	if (!read_number(p, &length) || strnlen(p->at, length) < length)
		return false;
	buffer_put(p->out, p->at, length);
	p->at += length;
	return true;
}

/* "Q" and a distance in base 26, whose last digit is in lower case. NULL for anything else. */
static const char *take_reference(struct parser *p)
{
	if (*p->at != 'Q')
		return NULL;
	size_t distance = 0, farthest = p->at - p->start;
	const char *digit = p->at + 1;
	for (; *digit >= 'A' && *digit <= 'Z' && distance <= farthest; digit++)
		distance = distance * 26 + (*digit - 'A');
	distance = distance * 26 + (*digit - 'a');
	if (*digit < 'a' || *digit > 'z' || !distance || distance > farthest)
		return NULL;
	p->at = digit + 1;
	return p->start + farthest - distance;
}

static bool read_elsewhere(struct parser *p, const char *place, bool (*read)(struct parser *))
{
	const char *next = p->at;
	p->at = place;
	bool is_read = read(p);
	p->at = next;
	return is_read;
}

static bool is_at_name(const struct parser *p)
{
	struct parser ahead = *p;
	return isdigit((unsigned char)*(take_reference(&ahead) ?: p->at)) || take(&ahead, "__T") ||
	       take(&ahead, "__U");
}

/* For what a name does not show, such as the type that a function returns. */
static bool skip_type(struct parser *p)
{
	size_t size = p->out->size;
	bool is_read = read_type(p);
	p->out->size = size;
	return is_read;
}

static bool read_symbol(struct parser *p)
{
	return take(p, "_D") ? read_qualified(p, true) && (take(p, "Z") || skip_type(p))
			     : read_qualified(p, false);
}

/* Numbers and strings. A string is shown as it is mangled, in hexadecimal. */
static bool read_value(struct parser *p)
{
	size_t length;
	if (take(p, "n"))
		return put(p, "null");
	if (take(p, "i") || (take(p, "N") && put(p, "-")))
		return copy_span(p, "0123456789");
	if (!(take(p, "a") || take(p, "w") || take(p, "d")) || !read_number(p, &length) ||
	    !take(p, "_"))
		return false;
	return put(p, "x\"") && (!length || copy_span(p, "0123456789abcdef")) && put(p, "\"");
}

static bool read_template_arguments(struct parser *p)
{
	put(p, "!(");
	for (const char *comma = ""; !take(p, "Z"); comma = ", ") {
		put(p, comma);
		take(p, "H");
		bool is_read = take(p, "T")   ? read_type(p)
			       : take(p, "V") ? skip_type(p) && read_value(p)
			       : take(p, "S") ? read_symbol(p)
					      : take(p, "X") && read_identifier(p);
		if (!is_read || !may_go_on(p))
			return false;
	}
	return put(p, ")");
}

static bool read_parameters(struct parser *p)
{
	static const char *const modes[][2] = {{"M", "scope "}, {"Nk", "return "}, {"M", "scope "},
					       {"I", "in "},	{"J", "out "},	   {"K", "ref "},
					       {"L", "lazy "}};
	if (!is_one_of(*p->at, "FUWRY")) // the calling convention
		return false;
	for (p->at++; p->at[0] == 'N' && is_one_of(p->at[1], "abcdefijlm");) // pure, nothrow...
		p->at += 2;
	put(p, "(");
	for (const char *comma = ""; !is_one_of(*p->at, "XYZ"); comma = ", ") {
		put(p, comma);
		for (size_t i = 0; i < COUNT_OF(modes); i++)
			if (take(p, modes[i][0]))
				put(p, modes[i][1]);
		if (!read_type(p))
			return false;
	}
	return put(p, *p->at++ == 'Z' ? ")" : "...)");
}

static const char *const qualifiers[][2] = {
	{"O", "shared"}, {"Ng", "inout"}, {"x", "const"}, {"y", "immutable"}};

/* The parameters, then the qualifiers of `this`, which are mangled before them. */
static bool read_signature(struct parser *p)
{
	bool has[COUNT_OF(qualifiers)];
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		has[i] = take(p, qualifiers[i][0]);
	const char *earlier = take_reference(p);
	if (earlier ? !read_elsewhere(p, earlier, read_parameters) : !read_parameters(p))
		return false;
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		if (has[i] && put(p, " "))
			put(p, qualifiers[i][1]);
	return true;
}

static bool read_name_part(struct parser *p)
{
	bool is_template = take(p, "__T") || take(p, "__U");
	const char *earlier = take_reference(p);
	if (earlier ? !read_elsewhere(p, earlier, read_identifier) : !read_identifier(p))
		return false;
	if (p->depth == 1)
		p->scopes_end = p->out->size;
	return !is_template || read_template_arguments(p);
}

static bool read_qualified(struct parser *p, bool is_symbol)
{
	bool is_read;
	p->depth++;
	do {
		is_read = may_go_on(p) && read_name_part(p);
		// After a type's name, the same letters can begin the next parameter.
		const char *at = p->at;
		size_t size = p->out->size;
		if (is_read && !((take(p, "M") || *at != 'Q' || !is_at_name(p)) &&
				 read_signature(p) && (is_symbol || is_at_name(p)))) {
			p->at = at;
			p->out->size = size;
		}
	} while (is_read && is_at_name(p) && put(p, "."));
	p->depth--;
	return is_read;
}

static bool read_function_type(struct parser *p, const char *keyword)
{
	put(p, keyword);
	if (!read_signature(p))
		return false;
	// A reference stands for the result too.
	return !is_one_of(p->at[-1], "XYZ") || (put(p, " -> ") && read_type(p));
}

static bool read_any_type(struct parser *p)
{
	static const char *const basic[] = {
		"char",	 "bool",	 "creal",  "double",  "real",	"float",
		"byte",	 "ubyte",	 "int",	   "ireal",   "uint",	"long",
		"ulong", "typeof(null)", "ifloat", "idouble", "cfloat", "cdouble",
		"short", "ushort",	 "wchar",  "void",    "dchar"};
	if (*p->at >= 'a' && *p->at <= 'w')
		return put(p, basic[*p->at++ - 'a']);
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		if (take(p, qualifiers[i][0]))
			return put(p, qualifiers[i][1]) && put(p, "(") && read_type(p) &&
			       put(p, ")");
	const char *earlier = take_reference(p);
	if (earlier)
		return read_elsewhere(p, earlier, read_type);
	if (take(p, "C") || take(p, "S") || take(p, "E"))
		return read_qualified(p, false);
	if (take(p, "A"))
		return read_type(p) && put(p, "[]");
	if (take(p, "P"))
		return read_type(p) && put(p, "*");
	if (take(p, "G"))
		return put(p, "[") && copy_span(p, "0123456789") && put(p, "]") && read_type(p);
	if (take(p, "H"))
		return put(p, "[") && read_type(p) && put(p, "]") && read_type(p);
	if (take(p, "Nh"))
		return put(p, "__vector(") && read_type(p) && put(p, ")");
	if (take(p, "Nn"))
		return put(p, "noreturn");
	return read_function_type(p, take(p, "D") ? "delegate" : "function");
}

static bool read_type(struct parser *p)
{
	p->depth++;
	bool is_read = may_go_on(p) && read_any_type(p);
	p->depth--;
	return is_read;
}

bool d_name_is(const char *name)
{
	return name[0] == '_' && name[1] == 'D' &&
	       (isdigit((unsigned char)name[2]) || text_equal(name, "_Dmain"));
}

bool d_name_demangle(const char *name, struct buffer *out)
{
	struct parser p = {.start = name,
			   .at = name + strlen("_D"),
			   .out = out,
			   .output_limit = out->size + MAX_OUTPUT,
			   .scopes_end = out->size};
	if (text_equal(name, "_Dmain"))
		return put(&p, "D main");
	if (read_qualified(&p, true) && (!*p.at || take(&p, "Z") || skip_type(&p)) && !*p.at)
		return true;
	out->size = p.scopes_end;
	return false;
}
