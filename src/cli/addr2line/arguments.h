/* GNU addr2line's command line. */
#pragma once

#include "cli/addr2line/answer.h"
#include "cli/framework/options.h"

struct arguments {
	struct answer_style style;
	const char *file, *section;
	operand_list addresses;
	bool is_answered; // they asked for the help or the like, which has been printed
};

/* `out` must be zeroed. */
MUST_USE struct error *arguments_parse(int argc, char **argv, struct arguments *out);
void arguments_fini(struct arguments *arguments);
