/* A program, or one of its commands. The file commands/NAME.c defines `const struct command
 * command_NAME`, which main.c lists as `sonde NAME`. */
#pragma once

#include "cli/framework/options.h"

enum exit_status {
	EXIT_STATUS_FAILURE = 1,
	EXIT_STATUS_USAGE = 2,
	EXIT_STATUS_REGRESSION = 3,
	EXIT_STATUS_OWN_FAILURE = 125, // of a command that otherwise exits as its program did
};

struct invocation {
	void *settings;
	char **operands; // the words that are not options; ends with NULL
	int operand_count;
	int exit_status;  // for run to set; left at 0, it follows from the error returned
	int fatal_signal; // that the command's program died of, and so we do
};

struct command {
	const char *name;
	const char *summary; // one line, for the list of commands
	const char *usage;   // what follows "sonde NAME "
	const char *details; // after the options; may be NULL. help/help.h has its form
	const char *manual;  // more of that, for the manual page alone
	const struct option_group *groups;     // the general options are added to them
	const struct command *const *commands; // ends with NULL; a program has these or `run`
	size_t settings_size;
	const void *defaults; // the settings before any option; NULL for zeros
	bool runs_program;    // the first operand ends the options, and our failures exit 125
	bool is_program;      // it is called as NAME, and not as "sonde NAME"
	struct error *(*run)(struct invocation *invocation);
};

/* Parses argv[1..], runs the command, prints its error if any, flushes
 * standard output, and returns the exit status. */
int command_main(const struct command *command, int argc, char **argv);
