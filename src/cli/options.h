/* Command-line options as tables, which yield both the parser and the help.
 * An option stores its value in a field of the command's settings. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

/* The values of a repeated option, borrowed from argv. */
typedef VEC(const char *) text_list;

/* The type of the field. */
enum option_kind {
	OPTION_FLAG,	// bool
	OPTION_COUNTER, // unsigned: how often it was given
	OPTION_TEXT,	// const char *
	OPTION_LIST,	// text_list
	OPTION_INTEGER, // uint64_t, within [least, most]
	OPTION_NUMBER,	// double, within [least, most]
	OPTION_CHOICE,	// an enum: the index of the value in `choices`, in either letter case
};

struct option_spec {
	const char *name; // the long form; NULL ends a table
	char letter;	  // the short form, or 0
	enum option_kind kind;
	size_t field;	   // its offset in the group's struct
	const char *value; // what the help calls the value; a choice lists its own
	const char *help;
	double least, most;	    // most is 0 for no upper bound
	const char *const *choices; // ends with NULL
};

/* A table, and where its struct lies in the settings: commands can share one. */
struct option_group {
	const char *title;
	const struct option_spec *options; // NULL ends a list of groups
	size_t offset;
};

/* Stores the options of argv[1..] in settings, and leaves the other words at
 * argv[*first_operand..]. With `in_order` the first such word ends the options. */
MUST_USE struct error *options_parse(const struct option_group *groups, bool in_order, int argc,
				     char **argv, void *settings, int *first_operand);

/* Frees the lists in settings. */
void options_release(const struct option_group *groups, void *settings);

void options_write_help(const struct option_group *groups, FILE *stream);
