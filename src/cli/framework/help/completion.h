/* Completions for bash and zsh.
 *
 * What is offered for an option's value goes by what the help calls it: "a|b" gives these words,
 * DIR folders, PID... processes, and FILE, PROFILE or BINARY files. The operands are a command to
 * run or files; if the usage begins with "a|b", the first is one of those words. */
#pragma once

#include <stdio.h>

#include "cli/framework/command.h"

enum completion {
	COMPLETE_NOTHING,
	COMPLETE_WORDS,
	COMPLETE_FILES,
	COMPLETE_FOLDERS,
	COMPLETE_PIDS
};

/* For an option that needs a value. */
enum completion completion_of_value(const struct option_spec *spec);

/* With spaces between them: the words of a value, and those that a first operand can be. */
void completion_write_choices(const struct option_spec *spec, FILE *stream);
void completion_write_actions(const struct command *command, FILE *stream);

bool completion_has_actions(const struct command *command);

void completion_write_bash(const struct command *program, FILE *stream);
void completion_write_zsh(const struct command *program, FILE *stream);
