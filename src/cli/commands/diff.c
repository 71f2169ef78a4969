#include "base/log.h"
#include "base/progress.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "report/comparison.h"

#define UNSET (-1)
#define TEXT_THRESHOLD 1.0
enum { TEXT_LIMIT = 10, MAX_REGRESSIONS_NAMED = 5 };

struct diff_settings {
	unsigned divider;
	enum group_by by;
	enum report_format format;
	double fail_above, threshold;
	bool scaling, total, full_names;
	struct view_settings view;
};

#define FIELD(name) offsetof(struct diff_settings, name)

static const struct option_spec options[] = {
	{"vs", 0, OPTION_DIVIDER, FIELD(divider), "AFTER...", .help = "the runs after the change"},
	{"scaling", 0, OPTION_FLAG, FIELD(scaling),
	 .help = "speed-up over threads or ranks, and where time is lost"},
	{"by", 0, OPTION_CHOICE, FIELD(by), .choices = group_by_names,
	 .help = "what a row is (function)"},
	{"total", 0, OPTION_FLAG, FIELD(total), .help = "compare total rather than self time"},
	{"fail-above", 0, OPTION_NUMBER, FIELD(fail_above), "PERCENT",
	 .help = "exit with 3 if a row has significantly grown by more"},
	{"threshold", 0, OPTION_NUMBER, FIELD(threshold), "PERCENT",
	 "leave out smaller rows that have not changed (text: 1)", .most = 100},
	{"format", 'f', OPTION_CHOICE, FIELD(format), .choices = report_format_names,
	 .help = "for people (text) or for programs"},
	{"full-names", 0, OPTION_FLAG, FIELD(full_names),
	 .help = "do not fit text to the terminal"},
	{0},
};

/* The runs in the order in which they were typed. */
struct runs {
	char **paths;
	uint32_t count, before_count;
};

/* A loss is of all the working threads' time, which these options would leave incomplete. */
static struct error *check_scaling(const struct diff_settings *settings, uint32_t run_count)
{
	const struct filter *filter = &settings->view.filter;
	const struct {
		const char *name;
		bool is_given;
	} refused[] = {
		{"vs", settings->divider},	 {"by", settings->by != GROUP_BY_FUNCTION},
		{"total", settings->total},	 {"fail-above", settings->fail_above != UNSET},
		{"focus", filter->focus.count},	 {"module", filter->modules.count},
		{"state", filter->states.count}, {"time", filter->time},
		{"last", filter->last},		 {"region", filter->region},
	};
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		if (refused[i].is_given)
			return error_new(
				ERROR_USAGE,
				"--scaling divides whole runs among call paths; leave out --%s",
				refused[i].name);
	if (run_count < 2)
		return error_new(
			ERROR_USAGE,
			"name two or more runs with different numbers of threads or ranks");
	return NULL;
}

static struct error *list_runs(const struct invocation *invocation, struct runs *runs)
{
	const struct diff_settings *settings = invocation->settings;
	*runs = (struct runs){invocation->operands, invocation->operand_count,
			      settings->divider ? settings->divider - 1 : 1};
	if (settings->scaling)
		return check_scaling(settings, runs->count);
	if (!settings->divider && runs->count != 2)
		return error_new(ERROR_USAGE, "name two profiles, or BEFORE... --vs AFTER...");
	return runs->before_count ? NULL
				  : error_new(ERROR_USAGE, "name at least one profile before --vs");
}

static struct error *add_runs(const struct diff_settings *settings, const struct runs *runs,
			      struct comparison *comparison)
{
	struct view_settings view = settings->view;
	view.sums_threads = true;
	view.filter.may_match_nothing = true; // a function may be new, or gone
	// An exit status must not depend on the format.
	view.filter.folds_unnamed = settings->scaling || (settings->format == REPORT_TEXT &&
							  settings->fail_above == UNSET);
	for (uint32_t i = 0; i < runs->count; i++) {
		AUTO(loaded_free) struct loaded *loaded = NULL;
		TRY(view_load(&view, &runs->paths[i], 1, false, &loaded));
		TRY(comparison_add_run(comparison,
				       i < runs->before_count ? DIFF_BEFORE : DIFF_AFTER,
				       loaded_view(loaded), runs->paths[i]));
	}
	TRY(comparison_finish(comparison));
	if (!settings->scaling && !comparison->diff.rows.count)
		return error_new(ERROR_NOT_FOUND, "no sample of any run passes the filters");
	return NULL;
}

static bool name_regression(const struct comparison *comparison, const struct diff_row *row,
			    double percent)
{
	if (!comparison_is_regression(comparison, row, percent / 100))
		return false;
	const char *name = row->name ?: "the whole";
	if (row->amount.before > 0)
		log_at(LOG_NOTICE, "regression: %s grew by %.1f%%, which is above %g%%", name,
		       100 * (row->amount.after / row->amount.before - 1), percent);
	else
		log_at(LOG_NOTICE, "regression: %s is new, and takes %.1f%% of the whole", name,
		       100 * row->share.after);
	return true;
}

static bool name_regressions(const struct comparison *comparison, double percent)
{
	const struct diff *diff = &comparison->diff;
	unsigned named = name_regression(comparison, &diff->whole, percent);
	vec_each(row, &diff->rows)
		if (named < MAX_REGRESSIONS_NAMED)
			named += name_regression(comparison, row, percent);
	return named;
}

/* A run that crashed half-way looks fast, and must not pass for that. */
static struct error *check_whole_runs(const struct comparison *comparison)
{
	if (comparison->diff.lacks_verdict)
		return error_new(
			ERROR_OTHER,
			"--fail-above cannot judge a profile whose number of samples is not known, such as folded stacks; compare the recordings themselves");
	vec_each(run, &comparison->runs)
		if (run->flaws)
			return error_new(ERROR_OTHER,
					 "--fail-above cannot judge %s (%s); record it again",
					 run->title, run->flaws);
	return NULL;
}

static struct error *compare(struct invocation *invocation, const struct runs *runs)
{
	const struct diff_settings *settings = invocation->settings;
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	SCOPED(comparison_fini)
	struct comparison comparison = {
		.diff = {.by = settings->by, .compares_totals = settings->total},
		.is_of_scaling = settings->scaling};
	TRY(add_runs(settings, runs, &comparison));

	struct comparison_options output = {.format = settings->format,
					    .threshold = MAX(settings->threshold, 0) / 100,
					    .style = terminal_style(stdout)};
	if (settings->format == REPORT_TEXT && settings->threshold == UNSET) {
		output.threshold = TEXT_THRESHOLD / 100;
		output.limit = TEXT_LIMIT;
	}
	if (settings->full_names)
		output.style.width = 0;
	progress_post_writing();
	TRY(comparison_write(&comparison, &output, stdout, stderr));
	if (settings->fail_above == UNSET || fflush(stdout) != 0)
		return NULL;
	TRY(check_whole_runs(&comparison));
	if (name_regressions(&comparison, settings->fail_above))
		invocation->exit_status = EXIT_STATUS_REGRESSION;
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct runs runs;
	return list_runs(invocation, &runs) ?: compare(invocation, &runs);
}

const struct command command_diff = {
	.name = "diff",
	.summary = "Compare runs before and after a change",
	.usage = "[OPTION...] BEFORE... --vs AFTER...",
	.details =
		"Each profile or folder is one run; two need no --vs. With several runs a side,\n"
		"the variation between them counts as noise too. It also compares results that\n'sonde stat -o' has saved.\n\n"
		"Examples:\n"
		"  sonde diff old.sonde new.sonde\n"
		"  sonde diff --fail-above 5 old-*.sonde --vs new-*.sonde\n"
		"  sonde diff --scaling 1-rank/ 2-ranks/ 4-ranks/\n",
	.groups = (const struct option_group[]){{"Comparison", options, 0},
						VIEW_OPTION_GROUPS(struct diff_settings, view),
						{0}},
	.settings_size = sizeof(struct diff_settings),
	.defaults = &(const struct diff_settings){.fail_above = UNSET, .threshold = UNSET},
	.run = run,
};
