#include "report/annotate.h"

#include <sys/stat.h>

#include "analysis/annotate/source.h"
#include "base/text/text.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "load/find_profiles.h"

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

static bool finds_profiles(char *const *operands, size_t count)
{
	SCOPED(profile_paths_fini) struct profile_paths paths = {0};
	AUTO(error_free) struct error *err = find_profiles(operands, count, &paths);
	return !err;
}

/* A function often has the name of its program, or of a folder of results. In doubt it is one. */
static bool begins_with_profile(char *const *operands, size_t count)
{
	const char *first = operands[0];
	struct stat status;
	if (stat(first, &status) != 0)
		return text_equal(first, "-") || text_ends_with(first, ".sonde");
	if (!S_ISDIR(status.st_mode))
		return strpbrk(first, "./") && !path_is_source(first);
	return strpbrk(first, "./") ||
	       (count == 1 && finds_profiles(operands, 1) && !finds_profiles(NULL, 0));
}

static struct error *run(struct invocation *invocation)
{
	const struct annotate_settings *settings = invocation->settings;
	char *const *operands = invocation->operands;
	size_t count = invocation->operand_count;
	const char *function = count && !begins_with_profile(operands, count) ? operands[0] : NULL;
	if (function && !*function)
		return error_new(ERROR_USAGE, "name a function, as 'sonde report' lists them");
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	AUTO(loaded_free) struct loaded *loaded = NULL;
	struct view_settings view = settings->view;
	view.sums_threads = true;
	TRY(view_load(&view, operands + !!function, count - !!function, false, &loaded));
	struct annotate_options listing = {.disassembles = settings->disassemble,
					   .shows_all = settings->all,
					   .symbols = loaded_symbol_settings(loaded),
					   .style = terminal_style(stdout)};
	if (settings->full_names)
		listing.style.width = 0;
	return annotate_write(loaded_view(loaded), function, &listing, stdout);
}

const struct command command_annotate = {
	.name = "annotate",
	.summary = "Show a function's source with the share of each line",
	.usage = "[OPTION...] [FUNCTION | FILE] [PROFILE...]",
	.details = "FUNCTION needs no scopes, parameters or template arguments. FILE is a source\n"
		   "file. Without either, the function with the most self time is shown.\n\n"
		   "Examples:\n"
		   "  sonde annotate\n"
		   "  sonde annotate solve\n"
		   "  sonde annotate grid.cc\n"
		   "  sonde annotate -d grid::step run.sonde\n",
	.groups = (const struct option_group[]){{"Listing", options, 0},
						VIEW_OPTION_GROUPS(struct annotate_settings, view),
						{0}},
	.settings_size = sizeof(struct annotate_settings),
	.defaults = &(const struct annotate_settings){.view.wants_loops = true},
	.run = run,
};
