#include "report/report.h"

#include "cli/count_view.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "events/count_rows.h"

#define UNSET (-1)
#define TEXT_THRESHOLD 0.5
enum { TEXT_LIMIT = 30 };

/* Loops and phases are no groups: they cut across the calls of a stack, or its samples. */
enum { BY_LOOP = GROUP_BY_COMMAND + 1, BY_TIME };
static const char *const row_names[] = {
	"function", "line", "file",    "module",	   "thread",
	"process",  "rank", "command", [BY_LOOP] = "loop", [BY_TIME] = "time",
	NULL,
};

struct report_settings {
	unsigned by; // an enum group_by, BY_LOOP or BY_TIME
	enum report_format format;
	enum report_order order;
	enum across across;
	double threshold;
	uint64_t limit;
	bool tree, bottom_up, graph, unsampled, full_names;
	text_list metric_files;
	struct view_settings view;
};

#define FIELD(name) offsetof(struct report_settings, name)

static const struct option_spec options[] = {
	{"by", 0, OPTION_CHOICE, FIELD(by), .choices = row_names,
	 .help = "what a row is (function)"},
	{"tree", 0, OPTION_FLAG, FIELD(tree), .help = "the call tree, from the top down"},
	{"bottom-up", 0, OPTION_FLAG, FIELD(bottom_up),
	 .help = "the tree from each function up to its callers"},
	{"graph", 0, OPTION_FLAG, FIELD(graph),
	 .help = "each function's direct callers and callees"},
	{"threshold", 0, OPTION_NUMBER, FIELD(threshold), "PERCENT",
	 "leave out rows with a smaller total (text: 0.5)", .most = 100},
	{"limit", 'n', OPTION_INTEGER, FIELD(limit), "ROWS",
	 "at most so many (text: 30, without --threshold)", .least = 1},
	{"sort", 0, OPTION_CHOICE, FIELD(order),
	 .choices = (const char *const[]){"self", "total", NULL},
	 .help = "the order of rows (self; in a text graph, total)"},
	{"across", 0, OPTION_CHOICE, FIELD(across),
	 .choices = (const char *const[]){"ranks", "threads", NULL},
	 .help = "what the minimum, mean and maximum are over (ranks)"},
	{"unsampled", 0, OPTION_FLAG, FIELD(unsampled),
	 .help = "also modules, threads or processes without samples"},
	{"format", 'f', OPTION_CHOICE, FIELD(format), .choices = report_format_names,
	 .help = "for people (text) or for programs"},
	{"full-names", 0, OPTION_FLAG, FIELD(full_names),
	 .help = "do not fit text to the terminal"},
	{"metrics", 0, OPTION_LIST, FIELD(metric_files), "FILE",
	 .help = "more formulas, for the counts of stat or of regions"},
	{0},
};

static struct error *choose_shape(const struct report_settings *settings, enum report_shape *out)
{
	bool tree = settings->tree || settings->bottom_up;
	if (tree && settings->graph)
		return error_new(ERROR_USAGE, "choose either --tree or --graph");
	if (settings->by >= BY_LOOP) {
		*out = settings->by == BY_LOOP ? REPORT_LOOPS : REPORT_PHASES;
		return tree || settings->graph || settings->unsampled || settings->across
			       ? error_new(ERROR_USAGE,
					   "--by %s takes none of --tree, --bottom-up, "
					   "--graph, --across and --unsampled",
					   row_names[settings->by])
			       : NULL;
	}
	if ((tree || settings->graph) && !group_by_is_code(settings->by))
		return error_new(ERROR_USAGE,
				 "a tree or graph is by function, line, file or module; "
				 "narrow it with --thread, --pid or --rank");
	if (settings->unsampled && (tree || settings->graph || settings->by < GROUP_BY_MODULE))
		return error_new(
			ERROR_USAGE,
			"--unsampled needs a flat report by module, thread, process or rank");
	if (settings->across == ACROSS_THREADS && (tree || settings->graph))
		return error_new(ERROR_USAGE, "--across needs a flat report");
	if (tree && (settings->limit || (int)settings->order != UNSET))
		return error_new(ERROR_USAGE,
				 "a tree takes neither --limit nor --sort; use --threshold");
	if (tree)
		*out = settings->bottom_up ? REPORT_BOTTOM_UP : REPORT_TOP_DOWN;
	else
		*out = settings->graph ? REPORT_GRAPH : REPORT_FLAT;
	return NULL;
}

static struct error *choose_options(const struct report_settings *settings,
				    struct report_options *out)
{
	*out = (struct report_options){
		.by = settings->by >= BY_LOOP ? GROUP_BY_FUNCTION : settings->by,
		.format = settings->format,
		.order = settings->order,
		.across = settings->across,
		.threshold = MAX(settings->threshold, 0) / 100,
		.limit = settings->limit,
		.lists_trifles = settings->threshold == 0,
		.lists_all_frames = settings->threshold == 0 || settings->view.filter.native,
		.lists_unsampled = settings->unsampled,
		.style = terminal_style(stdout),
	};
	bool is_text = settings->format == REPORT_TEXT;
	if (is_text && settings->threshold == UNSET && !settings->limit && !settings->unsampled) {
		out->threshold = TEXT_THRESHOLD / 100;
		out->limit = TEXT_LIMIT;
	}
	if ((int)settings->order == UNSET)
		out->order = is_text && settings->graph ? REPORT_BY_TOTAL : REPORT_BY_SELF;
	if (settings->full_names)
		out->style.width = 0;
	return choose_shape(settings, &out->shape);
}

static struct error *run(struct invocation *invocation)
{
	const struct report_settings *settings = invocation->settings;
	struct report_options report;
	TRY(choose_options(settings, &report));
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	AUTO(loaded_free) struct loaded *loaded = NULL;
	struct view_settings loading = settings->view;
	loading.filter.folds_unnamed = settings->format == REPORT_TEXT;
	loading.sums_threads = true;
	loading.wants_loops = report.shape == REPORT_LOOPS;
	TRY(view_load(&loading, invocation->operands, invocation->operand_count,
		      report.shape == REPORT_PHASES, &loaded));
	report.samples = loaded_samples(loaded);
	const struct view *view = loaded_view(loaded);
	if (profile_is_counts(view->profile))
		return count_view_write(view->profile, &report, &settings->view.filter,
					&settings->metric_files);
	return report_write(view, &report, stdout, stderr);
}

const struct command command_report = {
	.name = "report",
	.summary = "Show where the time went",
	.usage = "[OPTION...] [PROFILE...]",
	.details =
		"A PROFILE is a file or a folder of them; without one, the newest here.\n"
		"Self is the time in a function's own code, and total includes all that it calls.\n\n"
		"Examples:\n"
		"  sonde report --by line\n"
		"  sonde report --by loop\n"
		"  sonde report --by time --last 1h server.sonde\n"
		"  sonde report --tree --focus solve\n"
		"  sonde report --by module --unsampled\n",
	.groups = (const struct option_group[]){{"Report", options, 0},
						VIEW_OPTION_GROUPS(struct report_settings, view),
						{0}},
	.settings_size = sizeof(struct report_settings),
	.defaults = &(const struct report_settings){.order = UNSET, .threshold = UNSET},
	.run = run,
};
