/* What psrun, psprocess and psinv have in common. */
#pragma once

#include "cli/framework/command.h"

/* An option of PerfSuite's that we cannot honour. A NULL name ends a list. */
struct refusal {
	const char *name; // with its dashes; matches with any value attached
	const char *instead;
};

/* command_main(), after looking for refused options. `refusals` may be NULL. */
int front_main(const struct command *command, const struct refusal *refusals, int argc,
	       char **argv);

/* Turns the log up to the level of PS_DEBUG. */
void front_apply_debug_level(void);
