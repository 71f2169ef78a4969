#include "events/formula.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

struct parser {
	const char *at;
	const char *expected; // at the first fault
	formula_lookup *lookup;
	void *context;
	unsigned depth;
};

static double parse_sum(struct parser *parser);

static double fail(struct parser *parser, const char *expected)
{
	parser->expected = parser->expected ?: expected;
	return NAN;
}

static bool take(struct parser *parser, char sign)
{
	parser->at += strspn(parser->at, " \t\r\n");
	bool is_there = !parser->expected && *parser->at == sign;
	parser->at += is_there;
	return is_there;
}

/* After the opening one. */
static double parse_parentheses(struct parser *parser)
{
	if (++parser->depth > FORMULA_MAX_DEPTH)
		return fail(parser, "fewer levels of parentheses");
	double value = parse_sum(parser);
	parser->depth--;
	return take(parser, ')') ? value : fail(parser, "an operator or ')'");
}

static double parse_number(struct parser *parser)
{
	// A program that links the library may have set a locale with a decimal comma.
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;
	double value = strtod_l(parser->at, &end, plain);
	freelocale(plain);
	if (end == parser->at)
		return fail(parser, "a number");
	parser->at = end;
	return value;
}

static size_t bare_name_length(const char *text)
{
	size_t length = 0;
	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.:", text[length])) ||
	       (text[length] == '-' && isalpha((unsigned char)text[length + 1])))
		length++;
	return length;
}

static double parse_name(struct parser *parser, bool is_quoted)
{
	size_t length = is_quoted ? strcspn(parser->at, "\"") : bare_name_length(parser->at);
	if (!length || length > FORMULA_MAX_NAME)
		return fail(parser, length ? "a shorter name" : "a number, a name or '('");
	char name[FORMULA_MAX_NAME + 1] = "";
	memcpy(name, parser->at, length);
	parser->at += length;
	if (is_quoted && !take(parser, '"'))
		return fail(parser, "a closing quote");
	if (!is_quoted && strcasecmp(name, "abs") == 0 && take(parser, '('))
		return fabs(parse_parentheses(parser));
	return parser->lookup(parser->context, name);
}

static double parse_factor(struct parser *parser)
{
	double sign = 1;
	while (take(parser, '-'))
		sign = -sign;
	if (take(parser, '('))
		return sign * parse_parentheses(parser);
	if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
		return sign * parse_number(parser);
	return sign * parse_name(parser, take(parser, '"'));
}

static double parse_product(struct parser *parser)
{
	for (double value = parse_factor(parser);;) {
		if (take(parser, '*'))
			value *= parse_factor(parser);
		else if (take(parser, '/'))
			value /= parse_factor(parser) ?: NAN;
		else
			return value;
	}
}

static double parse_sum(struct parser *parser)
{
	for (double value = parse_product(parser);;) {
		if (take(parser, '+'))
			value += parse_product(parser);
		else if (take(parser, '-'))
			value -= parse_product(parser);
		else
			return value;
	}
}

struct error *formula_evaluate(const char *formula, formula_lookup *lookup, void *context,
			       double *out)
{
	struct parser parser = {.at = formula, .lookup = lookup, .context = context};
	double value = parse_sum(&parser);
	if (*parser.at)
		fail(&parser, "an operator");
	if (parser.expected && *parser.at)
		return error_new(ERROR_DAMAGED, "expected %s at '%.24s'", parser.expected,
				 parser.at);
	if (parser.expected)
		return error_new(ERROR_DAMAGED, "expected %s at the end", parser.expected);
	*out = isfinite(value) ? value : NAN;
	return NULL;
}
