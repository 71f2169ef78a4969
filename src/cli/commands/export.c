#include "perfsuite/export.h"
#include "analysis/memory/resident.h"
#include "analysis/parallel/job_notes.h"
#include "base/log.h"
#include "cli/framework/result_file.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "events/count_rows.h"
#include "export/callgrind.h"
#include "export/dot.h"
#include "export/firefox.h"
#include "export/folded.h"
#include "export/gprof.h"
#include "export/oprofile.h"
#include "export/perf_script.h"
#include "export/pprof.h"
#include "export/speedscope.h"
#include "report/text/style.h"

#define UNSET (-1U)
#define DEFAULT_THRESHOLD 0.5

/* Each format's name, and how it is written. */
#define FORMATS(FORMAT)                                                \
	FORMAT("folded", .from_sums = folded_write)                    \
	FORMAT("pprof", .from_totals = pprof_write, .is_binary = true) \
	FORMAT("speedscope", .from_timeline = speedscope_write)        \
	FORMAT("firefox", .from_timeline = firefox_write)              \
	FORMAT("callgrind", .from_sums = callgrind_write)              \
	FORMAT("dot", .above_threshold = dot_write)                    \
	FORMAT("gprof", .from_sums = gprof_write)                      \
	FORMAT("oprofile", .from_sums = oprofile_write)                \
	FORMAT("perf-script", .from_timeline = perf_script_write)      \
	FORMAT("perfsuite", .from_totals = perfsuite_export)

/* It has one of the four functions. The first two do not tell threads apart. */
struct format {
	struct error *(*from_sums)(const struct view *view, FILE *stream);
	struct error *(*above_threshold)(const struct view *view, double least_share, FILE *stream);
	struct error *(*from_totals)(const struct view *view, FILE *stream);
	struct error *(*from_timeline)(struct loaded *loaded, FILE *stream);
	bool is_binary;
};

#define NAME_OF(name, ...) name,
#define ROW_OF(name, ...) {__VA_ARGS__},
static const char *const format_names[] = {FORMATS(NAME_OF) NULL};
static const struct format formats[] = {FORMATS(ROW_OF)};

struct export_settings {
	unsigned format;
	const char *output;
	double threshold; // negative unless it is given
	struct view_settings view;
};

static const struct option_spec options[] = {
	{"format", 'f', OPTION_CHOICE, offsetof(struct export_settings, format),
	 .choices = format_names, .help = "the format to write"},
	{"output", 'o', OPTION_TEXT, offsetof(struct export_settings, output), "FILE",
	 .help = "where to write it (standard output)"},
	{"threshold", 0, OPTION_NUMBER, offsetof(struct export_settings, threshold), "PERCENT",
	 "for dot: leave out functions with a smaller total (0.5)", .most = 100},
	{0},
};

struct job {
	const struct export_settings *settings;
	struct loaded *loaded;
};

static struct error *write_stream(void *context, FILE *stream)
{
	const struct export_settings *settings = ((struct job *)context)->settings;
	struct loaded *loaded = ((struct job *)context)->loaded;
	const struct format *format = &formats[settings->format];
	if (format->from_timeline)
		return format->from_timeline(loaded, stream);
	if (!format->above_threshold)
		return (format->from_sums ?: format->from_totals)(loaded_view(loaded), stream);
	double percent = settings->threshold < 0 ? DEFAULT_THRESHOLD : settings->threshold;
	return format->above_threshold(loaded_view(loaded), percent / 100, stream);
}

static struct error *check(const struct export_settings *settings)
{
	if (settings->format == UNSET)
		return error_new(ERROR_USAGE, "name a format with -f");
	const struct format *format = &formats[settings->format];
	const char *name = format_names[settings->format];
	if (settings->threshold >= 0 && !format->above_threshold)
		return error_new(ERROR_USAGE, "--threshold is for dot; %s holds every function",
				 name);
	if (format->is_binary && result_file_is_stdout(settings->output) && isatty(STDOUT_FILENO))
		return error_new(ERROR_USAGE, "%s is not text; name a file with -o", name);
	return result_file_check(settings->output);
}

static struct error *check_samples(const struct view *view)
{
	if (profile_is_counts(view->profile))
		return error_new(
			ERROR_UNSUPPORTED,
			"%s holds counts and no samples; write those with 'sonde report --format csv'",
			view->title);
	if (!view->profile->totals.count)
		log_at(LOG_NOTICE,
		       view->is_filtered ? "the filters leave no samples of %s to export"
					 : "%s has no samples to export",
		       view->title);
	if (resident_event_meaning(view))
		log_at(LOG_NOTICE, "%s", resident_event_meaning(view));
	// Most formats have no place for these two.
	if (view->idle_threads)
		log_at(LOG_NOTICE,
		       "left out %u thread%s that only slept; --state running,blocked,runnable keeps all",
		       view->idle_threads, plural(view->idle_threads));
	AUTO(free) char *flaws = NULL;
	TRY(job_why_incomplete(view->profile, &flaws));
	if (flaws)
		log_at(LOG_NOTICE, "%s is not a whole run: %s", view->title, flaws);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	const struct export_settings *settings = invocation->settings;
	TRY(check(settings));
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	AUTO(loaded_free) struct loaded *loaded = NULL;
	const struct format *format = &formats[settings->format];
	struct view_settings view = settings->view;
	view.sums_threads = format->from_sums || format->above_threshold;
	TRY(view_load(&view, invocation->operands, invocation->operand_count, format->from_timeline,
		      &loaded));
	TRY(check_samples(loaded_view(loaded)));
	return result_file_write(settings->output, write_stream, &(struct job){settings, loaded});
}

const struct command command_export = {
	.name = "export",
	.summary = "Write a profile in another tool's format",
	.usage = "-f FORMAT [OPTION...] [PROFILE...]",
	.details = "Examples:\n"
		   "  sonde export -f folded | flamegraph.pl > flames.svg\n"
		   "  sonde export -f pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz\n"
		   "  sonde export -f callgrind -o callgrind.out && kcachegrind\n"
		   "  sonde export -f dot --focus solve | dot -Tsvg > graph.svg\n",
	.groups = (const struct option_group[]){{"Export", options, 0},
						VIEW_OPTION_GROUPS(struct export_settings, view),
						{0}},
	.settings_size = sizeof(struct export_settings),
	.defaults = &(const struct export_settings){.format = UNSET, .threshold = -1},
	.run = run,
};
