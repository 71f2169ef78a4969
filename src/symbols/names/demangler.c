#include "symbols/names/demangler.h"

#include <ctype.h>
#include <errno.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

#define CXX_OPTIONS (DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT)

enum {
	MAX_DEMANGLED = 256 * 1024,
	FEW_BACK_REFERENCES = 16, // they multiply a name by 350 at the most
	MAX_SCOPES = 1024,
	MAX_CUTS = 32,
};

struct sink {
	struct buffer *out;
	size_t left;
	jmp_buf overflow;
};

static void sink_write(const char *text, size_t size, void *context)
{
	struct sink *sink = context;
	if (size > sink->left)
		longjmp(sink->overflow, 1);
	sink->left -= size;
	buffer_put(sink->out, text, size);
}

typedef int printer(const void *input, struct sink *sink);

static int print_rust(const void *name, struct sink *sink)
{
	return rust_demangle_callback(name, DMGL_NO_OPTS, sink_write, sink);
}

static int print_cxx(const void *name, struct sink *sink)
{
	return cplus_demangle_v3_callback(name, CXX_OPTIONS, sink_write, sink);
}

static int print_cxx_tree(const void *tree, struct sink *sink)
{
	return cplus_demangle_print_callback(CXX_OPTIONS, (struct demangle_component *)tree,
					     sink_write, sink);
}

static int print_cxx_scopes(const void *name, struct sink *sink)
{
	sink->left = MAX_SCOPES;
	return cplus_demangle_v3_callback(name, CXX_OPTIONS & ~DMGL_PARAMS, sink_write, sink);
}

static bool print_within_limit(printer *print, const void *input, struct buffer *out)
{
	size_t size_before = out->size;
	struct sink sink = {.out = out, .left = MAX_DEMANGLED};
	if (setjmp(sink.overflow) == 0) {
		if (print(input, &sink))
			return true;
	}
	out->size = size_before;
	return false;
}

/* "FG" or "DG" and a number bind that many lifetimes, which libiberty counts through even where it
 * prints nothing. The letters occur in hashes and identifiers too, but only there is the name
 * still valid with another letter in place of the G. */
static bool binds_many_lifetimes(const char *name, struct buffer *scratch)
{
	char changed[MAX_MANGLED];
	bool is_changed = false;
	for (const char *g = name; (g = strchr(g + 1, 'G'));) {
		if ((g[-1] != 'F' && g[-1] != 'D') || !isalnum((unsigned char)g[1]) ||
		    !isalnum((unsigned char)g[2]))
			continue;
		if (!is_changed)
			memcpy(changed, name, strlen(name) + 1);
		changed[g - name] = 'H';
		is_changed = true;
	}
	size_t size_before = scratch->size;
	bool binds = is_changed && !print_within_limit(print_rust, changed, scratch);
	scratch->size = size_before;
	return binds;
}

/* To expand a parameter pack, libiberty searches a pattern with all its back-references followed,
 * before it prints any of it. */
static bool may_search_long(const char *name)
{
	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ") &&
	    !strstr(name, "sP"))
		return false;
	unsigned back_references = 0;
	for (const char *s = name; (s = strchr(s + 1, 'S'));)
		back_references += !islower((unsigned char)s[1]);
	return back_references > FEW_BACK_REFERENCES;
}

struct tree_walk {
	const struct demangle_component *parts; // libiberty keeps them in one array
	size_t capacity, steps_left;
};

/* Follows every back-reference, as that search would. False if it runs out of steps. */
static bool walk(struct tree_walk *tree, const struct demangle_component *part)
{
	// This also ends the walk at the kinds of leaf that later versions of libiberty have.
	if (((uintptr_t)part - (uintptr_t)tree->parts) / sizeof(*part) >= tree->capacity)
		return true;
	if (!tree->steps_left--)
		return false;
	switch (part->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		return true;
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		return walk(tree, part->u.s_extended_operator.name);
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
		return walk(tree, part->u.s_ctor.name);
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		return walk(tree, part->u.s_unary_num.sub);
	default:
		return walk(tree, part->u.s_binary.left) && walk(tree, part->u.s_binary.right);
	}
}

static bool demangle_cxx(const char *name, struct buffer *out)
{
	if (!may_search_long(name))
		return print_within_limit(print_cxx, name, out);
	void *parts = NULL;
	errno = 0;
	const struct demangle_component *root =
		cplus_demangle_v3_components(name, CXX_OPTIONS, &parts);
	if (!root) {
		out->failed |= errno == ENOMEM;
		return false;
	}
	struct tree_walk tree = {parts, 2 * strlen(name), MAX_DEMANGLED};
	bool is_printed = walk(&tree, root) && print_within_limit(print_cxx_tree, root, out);
	free(parts);
	return is_printed;
}

bool demangle(const char *name, struct buffer *out)
{
	if (name[0] != '_' || strnlen(name, MAX_MANGLED) == MAX_MANGLED)
		return false;
	if (name[1] == 'R')
		return !binds_many_lifetimes(name, out) &&
		       print_within_limit(print_rust, name, out);
	// Rust's older names are valid C++ names too, but for a hash that ends them.
	return (strstr(name, "17h") && print_within_limit(print_rust, name, out)) ||
	       demangle_cxx(name, out);
}

/* Prints the start of a name, with an end to all that is open there. Without parameters, libiberty
 * ignores whatever follows the name. */
static bool print_start(const char *name, size_t length, const char *ending, struct buffer *out)
{
	char start[MAX_SCOPES + 16];
	snprintf(start, sizeof(start), "%.*s%sEEEEEEEE", (int)length, name, ending);
	return !may_search_long(start) && print_within_limit(print_cxx_scopes, start, out);
}

/* Where template arguments begin, or what C++20 has added to them: a constraint, or the
 * declaration of a parameter. */
static bool may_cut_before(const char *at)
{
	return *at == 'I' ||
	       (at[-1] != 'I' && (*at == 'Q' || (*at == 'T' && at[1] && strchr("knpty", at[1]))));
}

bool demangle_scopes(const char *name, struct buffer *out)
{
	if (name[0] != '_' || name[1] != 'Z')
		return false;
	size_t cuts[MAX_CUTS + 1], count = 0, length = strnlen(name, MAX_SCOPES);
	for (size_t at = strlen("_Z1"); at < length && count < MAX_CUTS; at++)
		if (may_cut_before(name + at))
			cuts[count++] = at;
	cuts[count++] = length;
	// A cut within an identifier makes the ending part of that, whatever its first letter.
	for (size_t size_before = out->size; count--; out->size = size_before) {
		if (!print_start(name, cuts[count], "", out))
			continue;
		size_t size = out->size;
		if (!print_start(name, cuts[count], "Z", out) ||
		    (out->size - size == size - size_before && !out->failed &&
		     !memcmp(out->data + size_before, out->data + size, size - size_before))) {
			out->size = size;
			return true;
		}
	}
	return false;
}
