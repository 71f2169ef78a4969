#include "analysis/filter/bare_name.h"

#include <ctype.h>

#include "base/macros.h"
#include "base/text/text.h"

static bool starts_word(const char *name, const char *at)
{
	return at == name || strchr(":. ", at[-1]);
}

static bool is_keyword(const char *at, const char *keyword)
{
	return text_starts_with(at, keyword) && !isalnum((unsigned char)at[strlen(keyword)]) &&
	       at[strlen(keyword)] != '_';
}

/* Within round or square brackets, angle brackets may be operators. */
static const char *skip_group(const char *at)
{
	size_t plain = 0, angled = 0;
	do {
		if (*at == '(' || *at == '[')
			plain++;
		else if (plain)
			plain -= *at == ')' || *at == ']';
		else if (*at == '<')
			angled++;
		else
			angled -= *at == '>' && at[-1] != '-';
	} while (*++at && (plain || angled));
	return at;
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		at += text_starts_with(at, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	return at;
}

/* "operator new[]", or the "operator<" of "operator< <int>(int)". */
static size_t operator_length(const char *at)
{
	size_t length = strlen("operator");
	if (text_starts_with(at + length, "()"))
		return length + 2;
	if (at[length] == ' ')
		return length + strcspn(at + length, "<(");
	if (text_starts_with(at + length, "[]"))
		return length + 2;
	return length + (at[length] == '<' ? strspn(at + length, "<=>")
					   : strspn(at + length, "+-*/%^&|~!=>,"));
}

const char *name_make_bare(const char *name, struct buffer *bare)
{
	bare->size = 0;
	for (const char *at = name; *at;) {
		if (starts_word(name, at) && is_keyword(at, "operator")) {
			size_t length = operator_length(at);
			buffer_put(bare, at, length);
			at += length + text_starts_with(at + length, " <");
		} else if (*at == '(' && !starts_word(name, at)) {
			// Parameters end the name, unless it is of something local to that
			// function.
			at = skip_qualifiers(skip_group(at));
			if (!text_starts_with(at, "::") && *at != '#') // as in {lambda(int)#1}
				break;
		} else if (strchr("(<[", *at)) {
			at = skip_group(at);
		} else {
			buffer_put_u8(bare, *at++);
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
	return starts_word(name, tail) && compare(tail, wanted) == 0;
}
