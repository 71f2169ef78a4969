#include "cli/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>

#include "base/buffer.h"
#include "base/text.h"

enum { MAX_OPTIONS = 96, FIRST_LONG_ONLY = 256, HELP_COLUMN = 28 };

#define each_option(group, spec, groups)                                           \
	for (const struct option_group *group = (groups); group->options; group++) \
		for (const struct option_spec *spec = group->options; spec->name; spec++)

static bool takes_value(const struct option_spec *spec)
{
	return spec->kind != OPTION_FLAG && spec->kind != OPTION_COUNTER;
}

static void *field_of(const struct option_group *group, const struct option_spec *spec,
		      void *settings)
{
	return (char *)settings + group->offset + spec->field;
}

/* "a|b|c", or NULL without memory. */
static const char *join_choices(const struct option_spec *spec, struct buffer *joined)
{
	for (const char *const *choice = spec->choices; *choice; choice++) {
		buffer_put_text(joined, choice == spec->choices ? "" : "|");
		buffer_put_text(joined, *choice);
	}
	return buffer_text(joined);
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
	if (!join_choices(spec, &joined))
		return error_no_memory();
	return error_new(ERROR_USAGE, "--%s takes %s, not '%s'", spec->name, joined.data, text);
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

static struct error *store(const struct option_spec *spec, const char *text, void *field)
{
	switch (spec->kind) {
	case OPTION_FLAG:
		*(bool *)field = true;
		break;
	case OPTION_COUNTER:
		++*(unsigned *)field;
		break;
	case OPTION_TEXT:
		*(const char **)field = text;
		break;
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
	char *letters = stpcpy(tables->shorts, in_order ? "+:" : ":");
	each_option(group, spec, groups) {
		int i = tables->count++;
		assert(i < MAX_OPTIONS);
		tables->longs[i] = (struct option){spec->name, takes_value(spec), NULL,
						   spec->letter ?: FIRST_LONG_ONLY + i};
		tables->specs[i] = spec;
		tables->fields[i] = field_of(group, spec, settings);
		if (spec->letter)
			*letters++ = spec->letter;
		if (spec->letter && takes_value(spec))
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

static struct error *misuse(const struct getopt_tables *tables, const char *word)
{
	int i = tables_find(tables, optopt);
	if (i >= 0)
		return error_new(ERROR_USAGE, "--%s %s", tables->specs[i]->name,
				 takes_value(tables->specs[i]) ? "needs a value"
							       : "takes no value");
	if (optopt)
		return error_new(ERROR_USAGE, "unknown option '-%c'", optopt);
	return error_new(ERROR_USAGE, "unknown option '%s'", word);
}

struct error *options_parse(const struct option_group *groups, bool in_order, int argc, char **argv,
			    void *settings, int *first_operand)
{
	struct getopt_tables tables = {0};
	tables_fill(&tables, groups, in_order, settings);
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;) {
		int i = tables_find(&tables, code);
		if (i < 0)
			return misuse(&tables, argv[optind - 1]);
		TRY(store(tables.specs[i], optarg, tables.fields[i]));
	}
	*first_operand = optind;
	return NULL;
}

void options_release(const struct option_group *groups, void *settings)
{
	each_option(group, spec, groups)
		if (spec->kind == OPTION_LIST)
			vec_fini(field_of(group, spec, settings));
}

static void write_option_help(const struct option_spec *spec, FILE *stream)
{
	SCOPED(buffer_fini) struct buffer joined = {0};
	const char *value =
		spec->value || !spec->choices ? spec->value : join_choices(spec, &joined);
	int width =
		spec->letter ? fprintf(stream, "  -%c, ", spec->letter) : fprintf(stream, "      ");
	width += fprintf(stream, "--%s%s%s", spec->name, value ? " " : "", value ?: "");
	if (width > HELP_COLUMN - 2) {
		fputc('\n', stream);
		width = 0;
	}
	fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

void options_write_help(const struct option_group *groups, FILE *stream)
{
	each_option(group, spec, groups) {
		if (spec == group->options)
			fprintf(stream, "\n%s:\n", group->title);
		write_option_help(spec, stream);
	}
}
