#include <errno.h>
#include <limits.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text/escape.h"
#include "base/text/number_list.h"
#include "base/text/text.h"
#include "cli/framework/command.h"
#include "cli/framework/console.h"
#include "cli/framework/terminal.h"
#include "cli/options/pid_option.h"
#include "cli/options/symbol_options.h"
#include "os/job/job_output.h"
#include "report/report.h"
#include "sampling/session.h"

// A prime, so that sampling does not fall into step with the program's own timers.
enum { DEFAULT_FREQUENCY = 997 };

// A job's files are likely to be on a shared file system, which is to be spared.
enum { FLUSH_SECONDS = 1, FLUSH_SECONDS_IN_JOB = 30 };

struct settings {
	const char *output, *ranks;
	text_list events, pids;
	double frequency, flush, delay, duration;
	uint64_t period;
	enum sampler_choice sampler;
	bool wall, paused, regions;
	bool memory;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec option_specs[] = {
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE|DIR/",
	 .help = "where to write (default: an unused name, PROGRAM.sonde)"},
	{"event", 'e', OPTION_LIST, FIELD(events), "EVENT,...",
	 .help = "what to sample, named as for stat (cpu-clock)"},
	{"frequency", 'F', OPTION_NUMBER, FIELD(frequency), "HZ",
	 "samples of each event per second of CPU time (997)", .least = 0.001},
	{"period", 'c', OPTION_INTEGER, FIELD(period), "PERIOD",
	 "events between samples; nanoseconds for a clock", .least = 1, .most = 1e15},
	{"pid", 'p', OPTION_LIST, FIELD(pids), "PID,...",
	 .help = "attach to running processes and their children"},
	{"wall", 0, OPTION_FLAG, FIELD(wall),
	 .help = "also record the time asleep, and waiting for a CPU"},
	{"memory", 0, OPTION_FLAG, FIELD(memory),
	 .help = "also record which stacks first touched resident memory"},
	{"sampler", 0, OPTION_CHOICE, FIELD(sampler), .choices = sampler_names,
	 .help = "how to get stacks; only stop traces the program (auto)"},
	{"delay", 0, OPTION_NUMBER, FIELD(delay), "SECONDS", "begin to sample after this long",
	 .most = 1e9},
	{"duration", 0, OPTION_NUMBER, FIELD(duration), "SECONDS",
	 "sample for this long; the program runs on", .least = 0.001, .most = 1e9},
	{"paused", 0, OPTION_FLAG, FIELD(paused),
	 .help = "begin paused; SIGUSR1 to sonde resumes and pauses"},
	{"regions", 0, OPTION_FLAG, FIELD(regions),
	 .help = "have libsonde mark its regions, for report --region"},
	{"ranks", 0, OPTION_TEXT, FIELD(ranks), "LIST",
	 .help = "record only these MPI ranks, as in 0-3,7"},
	{"flush", 0, OPTION_NUMBER, FIELD(flush), "SECONDS",
	 "how often to append to the file (1; in an MPI job, 30)", .least = 0.01, .most = 1e6},
	{0},
};

static uint64_t nanoseconds(double seconds)
{
	return (uint64_t)(seconds * NS_PER_SECOND);
}

/* The options, and what they point to. */
struct plan {
	struct record_options options;
	struct event_list events;
	struct launcher_job job;
};

static void plan_fini(struct plan *plan)
{
	vec_fini(&plan->options.pids);
	event_list_fini(&plan->events);
}

static struct error *translate(const struct invocation *invocation, struct record_options *out)
{
	const struct settings *settings = invocation->settings;
	TRY(pid_option_parse(&settings->pids, &out->pids));
	if (!invocation->operand_count && !out->pids.count)
		return error_new(
			ERROR_USAGE,
			"nothing to record; give a command, as in 'sonde record -- ./program', or -p PID");
	if (invocation->operand_count && out->pids.count)
		return error_new(ERROR_USAGE,
				 "give a command or -p, not both; --duration limits -p");
	if (settings->frequency && settings->period)
		return error_new(ERROR_USAGE, "-F and -c both set the rate, so give only one");
	out->command = invocation->operand_count ? invocation->operands : NULL;
	out->sampler = settings->sampler;
	out->wall = settings->wall;
	out->memory = settings->memory;
	out->paused = settings->paused;
	out->delay_ns = nanoseconds(settings->delay);
	out->duration_ns = nanoseconds(settings->duration);
	out->output = settings->output;
	out->period_ns =
		settings->period
			?: MAX(nanoseconds(1 / (settings->frequency ?: DEFAULT_FREQUENCY)), 1);
	out->event_period = settings->period;
	return NULL;
}

static struct error *plan_events(const struct settings *settings, struct plan *plan)
{
	vec_each(list, &settings->events)
		TRY(event_list_parse(&plan->events, *list, EVENT_DOMAIN_PERMITTED));
	plan->options.events = settings->events.count ? &plan->events : NULL;
	if (settings->regions && !plan->options.command)
		return error_new(
			ERROR_USAGE,
			"--regions needs a command; start a program that you attach to with SONDE_REGION_MARKS=1");
	if (settings->regions && setenv("SONDE_REGION_MARKS", "1", true) != 0)
		return error_no_memory();
	return NULL;
}

static struct error *plan_job(const struct settings *settings, struct plan *plan)
{
	plan->job = own_job_find();
	plan->options.job = &plan->job;
	plan->options.ranks = settings->ranks;
	plan->options.flush_ns =
		nanoseconds(settings->flush
				    ?: own_job_is_parallel(&plan->job) ? FLUSH_SECONDS_IN_JOB
								       : FLUSH_SECONDS);
	if (!settings->ranks)
		return NULL;
	if (!number_list_is_valid(settings->ranks))
		return error_new(ERROR_USAGE, "--ranks takes numbers such as 7 or 0-3,7, not '%s'",
				 settings->ranks);
	// Only the last rank can tell that no rank speaks.
	if (plan->job.rank + 1 == plan->job.size && plan->job.size &&
	    own_job_is_first(&plan->job, settings->ranks) &&
	    !number_list_has(settings->ranks, plan->job.rank))
		log_at(LOG_NOTICE, "--ranks %s names none of the %u ranks, so nothing is recorded",
		       settings->ranks, plan->job.size);
	return NULL;
}

/* A rank that is not recorded becomes its program. */
static struct error *stand_aside(struct invocation *invocation)
{
	if (!invocation->operand_count)
		return NULL;
	execvp(invocation->operands[0], invocation->operands);
	invocation->exit_status = errno == ENOENT ? 127 : 126;
	return error_system(errno, "cannot run %s", invocation->operands[0]);
}

static bool mostly_has_lines(const struct profile *profile)
{
	uint64_t with_line = 0, without = 0;
	vec_each(total, &profile->totals) {
		const struct profile_stack *stack = &profile->stacks.items[total->activity.stack];
		uint32_t location = stack->parent == NO_INDEX
					    ? NO_INDEX
					    : profile->frames.items[stack->frame].location;
		if (location != NO_INDEX && profile->locations.items[location].line)
			with_line += total->samples;
		else
			without += total->samples;
	}
	return with_line >= without;
}

static struct error *print_closing_lines(const struct session_result *result,
					 const struct launcher_job *job, bool has_memory)
{
	AUTO(free)
	char *operand = strndup(result->path, job_output_operand_length(job, result->path));
	SCOPED(buffer_fini) struct buffer word = {0};
	buffer_put_text(&word, *result->path == '-' ? "./" : "");
	escape_shell_word(&word, operand ?: "");
	if (!operand || !buffer_text(&word))
		return error_no_memory();
	if (own_job_is_parallel(job))
		fprintf(stderr, "Rank %u alone; each rank writes its own file.\n", job->rank);
	int signal = result->profile->runs.items[0].signal;
	// One rank cannot tell what bounds the job.
	const char *subject = own_job_is_parallel(job) ? NULL : buffer_text(&word);
	TRY(report_write_closing(result->profile, subject, stderr, terminal_style(stderr)));
	if (signal)
		fprintf(stderr, "The program was killed by signal %d (SIG%s, %s).\n", signal,
			sigabbrev_np(signal) ?: "RT", strsignal(signal));
	fputs("Wrote ", stderr);
	escape_write(stderr, result->path);
	fprintf(stderr, " (%.0f KB). Next: sonde report %s %s\n",
		(double)MAX(result->file_size, 1000) / 1000,
		mostly_has_lines(result->profile) ? "--by line" : "--tree", buffer_text(&word));
	if (has_memory)
		fprintf(stderr, "For memory: sonde report --event %s --tree %s\n",
			PROFILE_RESIDENT_PEAK, buffer_text(&word));
	return NULL;
}

/* The fault may be a lack of memory. */
static void print_failure(const struct error *err)
{
	char line[2 * PATH_MAX];
	snprintf(line, sizeof(line), "%s; the profile ends here, and the program is left to run",
		 err->message);
	console_message(line);
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	SCOPED(plan_fini) struct plan plan = {0};
	TRY(translate(invocation, &plan.options));
	TRY(plan_job(settings, &plan));
	if (settings->ranks && plan.job.rank != NO_INDEX &&
	    !number_list_has(settings->ranks, plan.job.rank))
		return stand_aside(invocation);
	TRY(plan_events(settings, &plan));
	bool speaks = own_job_is_first(&plan.job, settings->ranks);
	if (!speaks && !log_enabled(LOG_STEPS))
		log_configure(NULL, LOG_NOTICE);

	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&(struct symbol_options){0}, NULL, 0, &sources));
	// Every report applies these two afresh, so that removing one takes effect.
	sources.settings.maps = NULL;
	sources.settings.path_rules = NULL;
	plan.options.symbols = &sources.settings;

	AUTO(session_free) struct session *session = NULL;
	TRY(session_new(&plan.options, &session));
	TRY(session_start(session, &invocation->exit_status));
	struct session_result result;
	AUTO(error_free) struct error *err = session_record(session, &result);
	// Said at once: the program may run on for hours.
	if (err)
		print_failure(err);
	else if (speaks && (err = print_closing_lines(&result, &plan.job, settings->memory)))
		console_message(err->message);
	struct launch_ending ending = session_wait(session);
	invocation->exit_status = err ? EXIT_STATUS_OWN_FAILURE : ending.status;
	invocation->fatal_signal = err ? 0 : ending.signal;
	return NULL;
}

const struct command command_record = {
	.name = "record",
	.summary = "Sample the stacks of a command, or of running processes",
	.usage = "[OPTION...] (-- COMMAND [ARGUMENT...] | -p PID,...)",
	.details =
		"Threads and child processes are included. The exit status is the command's,\n"
		"or 125 for a failure of Sonde's own.\n"
		"Under mpirun or srun each rank writes a file into one folder, which -o names.\n\n"
		"Examples:\n"
		"  sonde record -- ./sim input.dat\n"
		"  sonde record --wall -- ./server\n"
		"  sonde record -p 4711 --duration 10\n"
		"  mpirun -n 64 sonde record -o job/ -- ./sim\n",
	.groups = (const struct option_group[]){{"Recording", option_specs, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.runs_program = true,
	.run = run,
};
