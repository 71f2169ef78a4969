#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/io/input_guard.h"
#include "base/text/text.h"
#include "cli/framework/command.h"
#include "cli/framework/result_file.h"
#include "cli/framework/terminal.h"
#include "cli/options/pid_option.h"
#include "counting/count.h"
#include "events/count_rows.h"
#include "os/job/job_output.h"
#include "os/own_process.h"
#include "report/counts.h"

#define UNSET (-1)
#define DEFAULT_EVENTS                                                                        \
	"task-clock,page-faults,context-switches,cycles,instructions,branches,branch-misses," \
	"cache-references,cache-misses"

struct settings {
	text_list events, metrics, metric_files, pids;
	enum event_domain domain;
	enum counts_by by;
	enum report_format format;
	const char *output;
	uint64_t repeats;
	double duration;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec counting_options[] = {
	{"event", 'e', OPTION_LIST, FIELD(events), "EVENT,...",
	 .help = "what to count; {a,b} is a group, a:u is one domain"},
	{"metric", 'M', OPTION_LIST, FIELD(metrics), "METRIC,...",
	 .help = "count what these metrics need"},
	{"metrics", 0, OPTION_LIST, FIELD(metric_files), "FILE",
	 .help = "add the formulas of a file, and count what they need"},
	{"domain", 0, OPTION_CHOICE, FIELD(domain), .choices = event_domain_names,
	 .help = "where events count (all if permitted, else user)"},
	{"repeat", 'r', OPTION_INTEGER, FIELD(repeats), "RUNS",
	 "run the command so often, and show mean and spread", .least = 1, .most = 100000},
	{"pid", 'p', OPTION_LIST, FIELD(pids), "PID,...",
	 .help = "count running processes, until they end or Ctrl-C"},
	{"duration", 0, OPTION_NUMBER, FIELD(duration), "SECONDS", "with -p, stop after so long",
	 .least = 0.001, .most = 1e9},
	{0},
};

static const struct option_spec output_options[] = {
	{"by", 0, OPTION_CHOICE, FIELD(by), .choices = counts_by_names,
	 .help = "also count each of these apart"},
	{"format", 'f', OPTION_CHOICE, FIELD(format), .choices = report_format_names,
	 .help = "for people (text) or for programs"},
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE|DIR/",
	 .help = "save for 'sonde report'; with --format, write that"},
	{0},
};

struct plan {
	struct event_list events;
	struct metric_table metrics;
	struct count_options options;
	enum report_format format;
	bool saves; // the output file gets the profile, and not the report
	struct output_file output;
	struct launcher_job job;
};

static void plan_fini(struct plan *plan)
{
	event_list_fini(&plan->events);
	metric_table_fini(&plan->metrics);
	vec_fini(&plan->options.pids);
	output_file_fini(&plan->output);
}

static struct error *add_named_metrics(struct plan *plan, const char *list,
				       enum event_domain domain)
{
	AUTO(free) char *copy = strdup(list);
	if (!copy)
		return error_no_memory();
	for (char *rest, *name = strtok_r(copy, ", ", &rest); name;
	     name = strtok_r(NULL, ", ", &rest)) {
		const struct metric *metric;
		TRY(metric_table_find(&plan->metrics, name, &metric));
		TRY(metric_add_events(metric, domain, &plan->events));
	}
	return NULL;
}

static struct error *choose_events(const struct settings *settings, struct plan *plan)
{
	if (!settings->events.count)
		TRY(event_list_parse(&plan->events,
				     settings->metrics.count ? "task-clock" : DEFAULT_EVENTS,
				     settings->domain));
	vec_each(list, &settings->events)
		TRY(event_list_parse(&plan->events, *list, settings->domain));
	input_guard_begin(settings->output);
	TRY(metric_table_add_built_in(&plan->metrics));
	TRY(metric_table_read_own(&plan->metrics));
	vec_each(path, &settings->metric_files)
		TRY(metric_table_read(&plan->metrics, *path, settings->domain, &plan->events));
	TRY(input_guard_check());
	vec_each(list, &settings->metrics)
		TRY(add_named_metrics(plan, *list, settings->domain));
	return NULL;
}

static struct error *choose_target(const struct invocation *invocation, struct count_options *out)
{
	const struct settings *settings = invocation->settings;
	TRY(pid_option_parse(&settings->pids, &out->pids));
	if (!invocation->operand_count && !out->pids.count)
		return error_new(ERROR_USAGE,
				 "no command to count, as in 'sonde stat -- ./program'");
	if (invocation->operand_count && out->pids.count)
		return error_new(ERROR_USAGE, "give either a command or -p, not both");
	if (out->pids.count && settings->repeats)
		return error_new(ERROR_USAGE, "only a command can be repeated");
	if (!out->pids.count && settings->duration)
		return error_new(ERROR_USAGE, "--duration goes with -p");
	out->command = invocation->operand_count ? invocation->operands : NULL;
	out->repeats = settings->repeats;
	out->duration_ns = (uint64_t)(settings->duration * NS_PER_SECOND);
	return NULL;
}

/* A name that ends in .sonde, .txt, .csv or .json says what the file is to hold. */
static void choose_format(const struct settings *settings, struct plan *plan)
{
	static const char *const endings[] = {".txt", ".csv", ".json"};
	const char *path = settings->output;
	plan->format = settings->format;
	for (size_t i = 0; path && i < COUNT_OF(endings); i++)
		if ((int)plan->format == UNSET && text_ends_with(path, endings[i]))
			plan->format = i;
	plan->saves = !result_file_is_stdout(path) &&
		      ((int)plan->format == UNSET || text_ends_with(path, ".sonde") ||
		       text_ends_with(path, "/"));
	if ((int)plan->format == UNSET)
		plan->format = REPORT_TEXT;
}

/* Only one rank of a job prints, so every rank keeps its counts: saved in the job's folder, or as a
 * report in a file with its number. */
static struct error *open_output(const struct invocation *invocation, struct plan *plan)
{
	const char *wanted = ((const struct settings *)invocation->settings)->output;
	const char *program = invocation->operands[0] ?: "attached";
	if (wanted && result_file_is_stdout(wanted))
		return output_file_open_stdout(&plan->output);
	if (!own_job_is_parallel(&plan->job))
		return wanted ? output_file_open(&plan->output, wanted, program) : NULL;
	plan->saves |= !wanted;
	if (plan->saves)
		return job_output_open(&plan->output, &plan->job, wanted, program);
	if (text_starts_with(wanted, "/dev/"))
		return output_file_open(&plan->output, wanted, program);
	const char *ending = strrchr(text_base_name(wanted), '.') ?: wanted + strlen(wanted);
	AUTO(free)
	char *own =
		text_format("%.*s.%u%s", (int)(ending - wanted), wanted, plan->job.rank, ending);
	return own ? output_file_open(&plan->output, own, program) : error_no_memory();
}

static struct error *write_report(const struct settings *settings, const struct plan *plan,
				  const struct profile *profile, int fd, const char *name)
{
	// Buffered, so that it does not mix with what others write to standard error.
	int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *stream = fdopen(own_fd, "w");
	if (!stream) {
		close_at(&own_fd);
		return error_system(errno, "writing %s", name);
	}
	struct counts_options options = {.by = settings->by,
					 .format = plan->format,
					 .filter = &(struct filter){0},
					 .metrics = &plan->metrics,
					 .style = terminal_style(stream)};
	struct error *err = counts_write(profile, &options, stream, stderr);
	bool has_failed = ferror(stream);
	if (fclose(stream) != 0 || has_failed)
		error_keep_first(&err, error_system(errno, "writing %s", name));
	return err;
}

static struct error *write_file(const struct settings *settings, struct plan *plan,
				struct profile *profile)
{
	struct output_file *file = &plan->output;
	TRY(count_rows_add_metrics(profile, &plan->metrics));
	TRY(output_file_begin(file));
	TRY(plan->saves ? count_rows_save(profile, file->fd, file->path)
			: write_report(settings, plan, profile, file->fd, file->path));
	return output_file_close(file);
}

static struct error *deliver(const struct settings *settings, struct plan *plan,
			     struct profile *profile)
{
	struct error *err = plan->output.path ? write_file(settings, plan, profile) : NULL;
	// The counts are not to be lost with the file.
	if (!err && !own_job_is_first(&plan->job, NULL))
		return NULL;
	if (err || !plan->output.path || plan->saves)
		error_keep_first(&err, write_report(settings, plan, profile, STDERR_FILENO,
						    "standard error"));
	if (!err && plan->saves && plan->format == REPORT_TEXT)
		paragraph_write(stderr, terminal_style(stderr), "Saved", "%.*s, for 'sonde report'",
				(int)job_output_operand_length(&plan->job, plan->output.path),
				plan->output.path);
	return err;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	SCOPED(plan_fini) struct plan plan = {.job = own_job_find()};
	TRY(choose_target(invocation, &plan.options));
	TRY(choose_events(settings, &plan));
	choose_format(settings, &plan);
	plan.options.events = &plan.events;
	bool is_own_rank = settings->by == COUNTS_BY_RANK && plan.job.rank != NO_INDEX;
	plan.options.per_thread = settings->by != COUNTS_BY_TOTAL && !is_own_rank;
	own_process_fill_closed_streams();
	TRY(open_output(invocation, &plan));

	AUTO(profile_free) struct profile *profile = NULL;
	struct launch_ending ending;
	struct error *err = count_program(&plan.options, &profile, &ending);
	if (err) {
		invocation->exit_status =
			ending.status == 126 || ending.status == 127 ? ending.status : 0;
		return err;
	}
	TRY(deliver(settings, &plan, profile));
	invocation->exit_status = ending.status;
	invocation->fatal_signal = ending.signal;
	return NULL;
}

const struct command command_stat = {
	.name = "stat",
	.summary = "Count a program's events, and derive metrics from them",
	.usage = "[OPTION...] (-- COMMAND [ARGUMENT...] | -p PID,...)",
	.details =
		"Threads and child processes are included. The counts go to standard error, and\n"
		"the exit status is the command's, or 125 for a failure of Sonde's own.\n"
		"'sonde info' lists the events and metrics that can be counted here.\n\n"
		"Examples:\n"
		"  sonde stat -r 5 -- ./sim\n"
		"  sonde stat -e '{cycles,instructions}:u,PAPI_L1_DCM' --by thread -- ./sim\n"
		"  sonde stat -M mflops -o sim.sonde -- ./sim\n",
	.groups = (const struct option_group[]){{"Counting", counting_options, 0},
						{"Output", output_options, 0},
						{0}},
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.domain = EVENT_DOMAIN_PERMITTED, .format = UNSET},
	.runs_program = true,
	.run = run,
};
