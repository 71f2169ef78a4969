/* A command described for people and for shells, all from the table that parses its options.
 *
 * In a command's `details` and `manual`, a line such as "Examples:" is a heading, indented lines
 * keep their layout, and the rest are paragraphs. No line is longer than 80 columns. */
#pragma once

#include <stdio.h>

#include "cli/framework/command.h"

enum help_form { HELP_TEXT, HELP_MAN, HELP_BASH, HELP_ZSH };

extern const char *const help_form_names[];

/* The row of an option table that stores an enum help_form. */
#define HELP_GENERATE_OPTION(field)                                          \
	{                                                                    \
		"generate", 0, OPTION_CHOICE, (field), "man|bash|zsh",       \
			"write the manual page, or completions for a shell", \
			.choices = help_form_names                           \
	}

/* The command's groups, and those of its commands, hold every option. Completions are for a
 * program. The stream's owner checks it for errors. */
void help_write(const struct command *command, enum help_form form, FILE *stream);

/* What stands before the command's name: `prefix`, unless it is a program. */
static inline const char *help_prefix(const struct command *command, const char *prefix)
{
	return command->is_program ? "" : prefix;
}

void help_write_man(const struct command *command, FILE *stream);
