#include "cli/framework/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>

#include "base/text/suggest.h"
#include "base/text/text.h"

enum { MAX_OPTIONS = 96, CODE_OF_OPERAND = 1, FIRST_LONG_ONLY = 256 };

bool option_needs_value(const struct option_spec *spec)
{
	return spec->kind != OPTION_FLAG && spec->kind != OPTION_COUNTER &&
	       spec->kind != OPTION_SWITCH;
}

static void *field_of(const struct option_group *group, const struct option_spec *spec,
		      void *settings)
{
	return (char *)settings + group->offset + spec->field;
}

const char *option_value_name(const struct option_spec *spec, struct buffer *storage)
{
	if (spec->value || !spec->choices)
		return spec->value ?: "";
	for (const char *const *choice = spec->choices; *choice; choice++) {
		buffer_put_text(storage, choice == spec->choices ? "" : "|");
		buffer_put_text(storage, *choice);
	}
	return buffer_text(storage) ?: "";
}

static struct error *store_choice(const struct option_spec *spec, const char *text, void *field)
{
	for (unsigned i = 0; spec->choices[i]; i++) {
		if (strcasecmp(text, spec->choices[i]) == 0) {
			memcpy(field, &i, sizeof(i));
			return NULL;
		}
	}
	SCOPED(buffer_fini) struct buffer joined = {0};
	return error_new(ERROR_USAGE, "--%s takes %s, not '%s'", spec->name,
			 option_value_name(spec, &joined), text);
}

static struct error *store_number(const struct option_spec *spec, const char *text, void *field)
{
	bool whole = spec->kind == OPTION_INTEGER;
	char *end;
	errno = 0;
	uint64_t integer = whole ? strtoull(text, &end, 10) : 0;
	double number = whole ? (double)integer : strtod(text, &end);
	bool valid = end != text && !*end && !errno && isfinite(number) &&
		     (!whole || isdigit((unsigned char)*text));
	if (!valid || number < spec->least || (spec->most && number > spec->most)) {
		const char *noun = whole ? "a whole number" : "a number";
		if (!spec->most)
			return error_new(ERROR_USAGE, "--%s takes %s from %.15g up, not '%s'",
					 spec->name, noun, spec->least, text);
		return error_new(ERROR_USAGE, "--%s takes %s from %.15g to %.15g, not '%s'",
				 spec->name, noun, spec->least, spec->most, text);
	}
	if (whole)
		*(uint64_t *)field = integer;
	else
		*(double *)field = number;
	return NULL;
}

static struct error *add_operand(operand_list *operands, char *word)
{
	return vec_push(operands, word) ? NULL : error_no_memory();
}

static struct error *store(const struct option_spec *spec, char *text, void *field,
			   operand_list *operands)
{
	switch (spec->kind) {
	case OPTION_FLAG:
		*(bool *)field = true;
		break;
	case OPTION_COUNTER:
		++*(unsigned *)field;
		break;
	case OPTION_TEXT:
	case OPTION_ONCE:
	case OPTION_SWITCH:
		if (spec->kind == OPTION_ONCE && *(const char **)field)
			return error_new(ERROR_USAGE, "--%s stands only once", spec->name);
		*(const char **)field = text ?: "";
		break;
	case OPTION_DIVIDER:
		if (*(unsigned *)field)
			return error_new(ERROR_USAGE, "--%s stands only once", spec->name);
		*(unsigned *)field = operands->count + 1;
		return add_operand(operands, text);
	case OPTION_LIST:
		return vec_push((text_list *)field, text) ? NULL : error_no_memory();
	case OPTION_INTEGER:
	case OPTION_NUMBER:
		return store_number(spec, text, field);
	case OPTION_CHOICE:
		return store_choice(spec, text, field);
	}
	return NULL;
}

/* The groups, in the form that getopt_long wants. */
struct getopt_tables {
	struct option longs[MAX_OPTIONS + 1];
	const struct option_spec *specs[MAX_OPTIONS];
	void *fields[MAX_OPTIONS];
	char shorts[2 * MAX_OPTIONS + 3];
	int count;
};

static void tables_fill(struct getopt_tables *tables, const struct option_group *groups,
			bool in_order, void *settings)
{
	char *letters = stpcpy(tables->shorts, in_order ? "+:" : "-:");
	each_option(group, spec, groups) {
		int i = tables->count++;
		assert(i < MAX_OPTIONS);
		int argument =
			spec->kind == OPTION_SWITCH ? optional_argument : option_needs_value(spec);
		tables->longs[i] = (struct option){.name = spec->name,
						   .has_arg = argument,
						   .flag = NULL,
						   .val = spec->letter ?: FIRST_LONG_ONLY + i};
		tables->specs[i] = spec;
		tables->fields[i] = field_of(group, spec, settings);
		if (spec->letter)
			*letters++ = spec->letter;
		if (spec->letter && option_needs_value(spec))
			*letters++ = ':';
	}
}

static int tables_find(const struct getopt_tables *tables, int code)
{
	for (int i = 0; i < tables->count; i++)
		if (tables->longs[i].val == code)
			return i;
	return -1;
}

static struct error *unknown_long_option(const struct getopt_tables *tables, const char *word)
{
	AUTO(free) char *name = strndup(word + 2, strcspn(word + 2, "="));
	if (!name)
		return error_no_memory();
	struct suggestions nearest = {.wanted = name};
	unsigned begin_so = 0;
	for (int i = 0; i < tables->count; i++) {
		begin_so += text_starts_with(tables->specs[i]->name, name);
		if (tables->specs[i]->help)
			suggestions_offer(&nearest, tables->specs[i]->name);
	}
	struct error *err = error_new(ERROR_USAGE, "%s option '--%s'",
				      begin_so > 1 ? "ambiguous" : "unknown", name);
	return suggestions_advise(&nearest, err);
}

static struct error *misuse(const struct getopt_tables *tables, const char *word)
{
	int i = tables_find(tables, optopt);
	if (i >= 0)
		return error_new(ERROR_USAGE, "--%s %s", tables->specs[i]->name,
				 option_needs_value(tables->specs[i]) ? "needs a value"
								      : "takes no value");
	if (optopt)
		return error_new(ERROR_USAGE, "unknown option '-%c'", optopt);
	return unknown_long_option(tables, word);
}

struct error *options_parse(const struct option_group *groups, bool in_order, int argc, char **argv,
			    void *settings, operand_list *operands)
{
	struct getopt_tables tables = {0};
	tables_fill(&tables, groups, in_order, settings);
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;) {
		int i = tables_find(&tables, code);
		if (i < 0 && code != CODE_OF_OPERAND)
			return misuse(&tables, argv[optind - 1]);
		TRY(i < 0 ? add_operand(operands, optarg)
			  : store(tables.specs[i], optarg, tables.fields[i], operands));
	}
	for (int i = optind; i < argc; i++)
		TRY(add_operand(operands, argv[i]));
	TRY(add_operand(operands, NULL));
	operands->count--;
	return NULL;
}

void options_release(const struct option_group *groups, void *settings)
{
	each_option(group, spec, groups)
		if (spec->kind == OPTION_LIST)
			vec_fini(field_of(group, spec, settings));
}
