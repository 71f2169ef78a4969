/* Command-line options as tables, which yield the parser and, in help/, the help, the manual
 * pages and the completions. An option stores its value in a field of the command's settings. */
#pragma once

#include <stddef.h>

#include "base/containers/vec.h"
#include "base/error.h"
#include "base/io/buffer.h"

/* The values of a repeated option, borrowed from argv. */
typedef VEC(const char *) text_list;

/* The type of the field. */
enum option_kind {
	OPTION_FLAG,	// bool
	OPTION_COUNTER, // unsigned: how often it was given
	OPTION_TEXT,	// const char *
	OPTION_ONCE,	// the same, where a second would be expected to add to the first
	OPTION_SWITCH,	// const char *: what follows "=", or else ""
	OPTION_DIVIDER, // unsigned: 1 + the operands before it. Its value is the next operand
	OPTION_LIST,	// text_list
	OPTION_INTEGER, // uint64_t, within [least, most]
	OPTION_NUMBER,	// double, within [least, most]
	OPTION_CHOICE,	// an enum: the index of the value in `choices`, in either letter case
};

struct option_spec {
	const char *name; // the long form, or ""; NULL ends a table
	char letter;	  // the short form, or 0
	enum option_kind kind;
	size_t field;		    // its offset in the group's struct
	const char *value;	    // what the help calls the value; see help/completion.h
	const char *help;	    // NULL leaves it out of the help
	double least, most;	    // most is 0 for no upper bound
	const char *const *choices; // ends with NULL
};

/* A table, and where its struct lies in the settings: commands can share one. */
struct option_group {
	const char *title;		   // NULL goes on under the one before
	const struct option_spec *options; // NULL ends a list of groups
	size_t offset;
};

#define each_option(group, spec, groups)                                           \
	for (const struct option_group *group = (groups); group->options; group++) \
		for (const struct option_spec *spec = group->options; spec->name; spec++)

/* The words that are not options, borrowed from argv. A NULL follows the last. */
typedef VEC(char *) operand_list;

/* Stores the options of argv[1..] in settings. With `in_order` the first operand ends them.
 * The caller frees `operands`, which begins empty, after a failure too. */
MUST_USE struct error *options_parse(const struct option_group *groups, bool in_order, int argc,
				     char **argv, void *settings, operand_list *operands);

/* Frees the lists in settings. */
void options_release(const struct option_group *groups, void *settings);

bool option_needs_value(const struct option_spec *spec);

/* "FILE", or "a|b|c" in `storage` for a choice; "" for none, and without memory. */
const char *option_value_name(const struct option_spec *spec, struct buffer *storage);
