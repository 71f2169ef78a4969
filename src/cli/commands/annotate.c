#include "report/annotate.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"

struct annotate_settings {
	bool disassemble, all, full_names;
	struct view_settings view;
};

#define FIELD(name) offsetof(struct annotate_settings, name)

static const struct option_spec options[] = {
	{"disassemble", 'd', OPTION_FLAG, FIELD(disassemble),
	 .help = "the instructions, with their source lines between them"},
	{"all", 'a', OPTION_FLAG, FIELD(all), .help = "also the cold parts of a long function"},
	{"full-names", 0, OPTION_FLAG, FIELD(full_names),
	 .help = "do not fit text to the terminal"},
	{0},
};

static struct error *run(struct invocation *invocation)
{
	const struct annotate_settings *settings = invocation->settings;
	if (!invocation->operand_count || !*invocation->operands[0])
		return error_new(ERROR_USAGE, "name a function, as 'sonde report' lists them");
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	AUTO(loaded_free) struct loaded *loaded = NULL;
	TRY(view_load(&settings->view, invocation->operands + 1, invocation->operand_count - 1,
		      false, &loaded));
	struct annotate_options listing = {.disassembles = settings->disassemble,
					   .shows_all = settings->all,
					   .symbols = loaded_symbol_settings(loaded),
					   .style = terminal_style(stdout)};
	if (settings->full_names)
		listing.style.width = 0;
	return annotate_write(loaded_view(loaded), invocation->operands[0], &listing, stdout);
}

const struct command command_annotate = {
	.name = "annotate",
	.summary = "Show a function's source with the share of each line",
	.usage = "[OPTION...] FUNCTION [PROFILE...]",
	.details = "FUNCTION needs no scopes, parameters or template arguments.\n\n"
		   "Examples:\n"
		   "  sonde annotate solve\n"
		   "  sonde annotate -d grid::step run.sonde\n",
	.groups = (const struct option_group[]){{"Listing", options, 0},
						VIEW_OPTION_GROUPS(struct annotate_settings, view),
						{0}},
	.settings_size = sizeof(struct annotate_settings),
	.defaults = &(const struct annotate_settings){.view.wants_loops = true},
	.run = run,
};
