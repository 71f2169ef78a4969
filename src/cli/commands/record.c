#include <errno.h>
#include <limits.h>
#include <malloc.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text/escape.h"
#include "base/text/number_list.h"
#include "base/text/text.h"
#include "cli/framework/command.h"
#include "cli/framework/console.h"
#include "cli/framework/terminal.h"
#include "cli/options/subject_options.h"
#include "os/job/job_output.h"
#include "report/report.h"
#include "sampling/session.h"

// A job's files are likely to be on a shared file system, which is to be spared.
enum { FLUSH_SECONDS = 1, FLUSH_SECONDS_IN_JOB = 30 };

struct settings {
	struct subject_settings subject;
	const char *output, *ranks;
	double flush, delay, duration, rotate;
	uint64_t keep;
	bool paused, regions, memory;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec option_specs[] = {
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE|DIR/",
	 .help = "where to write (default: an unused name, PROGRAM.sonde)"},
	{"memory", 0, OPTION_FLAG, FIELD(memory),
	 .help = "also record which stacks first touched resident memory"},
	{"delay", 0, OPTION_NUMBER, FIELD(delay), "SECONDS", "begin to sample after this long",
	 .most = 1e9},
	{"duration", 0, OPTION_NUMBER, FIELD(duration), "SECONDS",
	 "sample for this long; the program runs on", .least = 0.001, .most = 1e9},
	{"rotate", 0, OPTION_NUMBER, FIELD(rotate), "SECONDS",
	 "begin a new file this often, in the folder of -o", .least = 0.05, .most = 1e9},
	{"keep", 0, OPTION_INTEGER, FIELD(keep), "FILES", "delete all but so many of the newest",
	 .least = 1, .most = 1e9},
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

static struct error *translate(const struct settings *settings, struct record_options *out)
{
	if (settings->keep && !settings->rotate)
		return error_new(ERROR_USAGE, "--keep needs --rotate SECONDS");
	if (settings->memory && (settings->rotate || out->is_whole_system))
		return error_new(
			ERROR_USAGE,
			"--memory follows each page of a program for the whole run, so it goes "
			"with none of --rotate, --all and --cgroup");
	if (settings->regions && (!out->command || out->is_whole_system))
		return error_new(
			ERROR_USAGE,
			"--regions needs a command; start a program that you attach to with SONDE_REGION_MARKS=1");
	out->memory = settings->memory;
	out->paused = settings->paused;
	out->delay_ns = nanoseconds(settings->delay);
	out->duration_ns = nanoseconds(settings->duration);
	out->rotate_ns = nanoseconds(settings->rotate);
	out->kept_files = settings->keep;
	out->output = settings->output;
	return NULL;
}

static struct error *plan_job(const struct settings *settings, const struct launcher_job *job,
			      struct record_options *out)
{
	out->job = job;
	out->ranks = settings->ranks;
	out->flush_ns = nanoseconds(settings->flush
					    ?: own_job_is_parallel(job) ? FLUSH_SECONDS_IN_JOB
									: FLUSH_SECONDS);
	if (!settings->ranks)
		return NULL;
	if (!number_list_is_valid(settings->ranks))
		return error_new(ERROR_USAGE, "--ranks takes numbers such as 7 or 0-3,7, not '%s'",
				 settings->ranks);
	// Only the last rank can tell that no rank speaks.
	if (job->rank + 1 == job->size && job->size && own_job_is_first(job, settings->ranks) &&
	    !number_list_has(settings->ranks, job->rank))
		log_at(LOG_NOTICE, "--ranks %s names none of the %u ranks, so nothing is recorded",
		       settings->ranks, job->size);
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

static bool was_idle(const struct profile *profile)
{
	enum { BUSY_FROM_ONE_IN = 100 };
	uint64_t running_ns = 0;
	vec_each(total, &profile->totals)
		if (!total->activity.event && !profile_state_is_wait(total->activity.state))
			running_ns += total->weight;
	return profile->events.items[0].unit == PROFILE_UNIT_NANOSECONDS &&
	       running_ns < profile->runs.items[0].duration_ns / BUSY_FROM_ONE_IN;
}

static void print_signal(const struct profile *profile)
{
	int signal = profile->runs.items[0].signal;
	if (signal)
		fprintf(stderr, "The program was killed by signal %d (SIG%s, %s).\n", signal,
			sigabbrev_np(signal) ?: "RT", strsignal(signal));
}

static void print_files(const struct session_result *result, const struct record_options *options,
			const char *operand)
{
	uint64_t count = result->file_count;
	fprintf(stderr, "Wrote %s file%s to ", figure_count(count).text, plural(count));
	escape_write(stderr, result->path);
	if (options->kept_files && count > options->kept_files)
		fprintf(stderr, ", and kept the last %s", figure_count(options->kept_files).text);
	fprintf(stderr, ". Next: sonde report --by time %s\n", operand);
}

static struct error *print_file(const struct session_result *result,
				const struct record_options *options, const char *operand)
{
	const struct launcher_job *job = options->job;
	if (own_job_is_parallel(job))
		fprintf(stderr, "Rank %u alone; each rank writes its own file.\n", job->rank);
	bool suggests_dump = options->pids.count && !options->wall && was_idle(result->profile) &&
			     procfs_is_alive(options->pids.items[0]);
	// One rank cannot tell what bounds the job, and a system is no one program.
	bool has_finding = !own_job_is_parallel(job) && !options->is_whole_system && !suggests_dump;
	TRY(report_write_closing(result->profile, has_finding ? operand : NULL, stderr,
				 terminal_style(stderr)));
	print_signal(result->profile);
	fputs("Wrote ", stderr);
	escape_write(stderr, result->path);
	fprintf(stderr, " (%.0f KB). ", (double)MAX(result->file_size, 1000) / 1000);
	if (suggests_dump)
		fprintf(stderr, "The process hardly ran; to see what it waits for: sonde dump %u\n",
			options->pids.items[0]);
	else
		fprintf(stderr, "Next: sonde report %s %s\n",
			options->is_whole_system	    ? "--by command"
			: mostly_has_lines(result->profile) ? "--by line"
							    : "--tree",
			operand);
	if (options->memory)
		fprintf(stderr, "For memory: sonde report --event %s --tree %s\n",
			PROFILE_RESIDENT_PEAK, operand);
	return NULL;
}

static struct error *print_closing_lines(const struct session_result *result,
					 const struct record_options *options)
{
	AUTO(free)
	char *operand =
		strndup(result->path,
			result->file_count ? SIZE_MAX
					   : job_output_operand_length(options->job, result->path));
	SCOPED(buffer_fini) struct buffer word = {0};
	buffer_put_text(&word, *result->path == '-' ? "./" : "");
	escape_shell_word(&word, operand ?: "");
	if (!operand || !buffer_text(&word))
		return error_no_memory();
	if (!result->file_count)
		return print_file(result, options, buffer_text(&word));
	print_signal(result->profile);
	print_files(result, options, buffer_text(&word));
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

/* Each file of a rotation is named on a new thread. Left alone, malloc would keep the large blocks
 * that one frees, and take fresh ones for another. */
static void return_large_blocks(void)
{
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	SCOPED(record_plan_fini) struct record_plan plan = {0};
	struct launcher_job job = own_job_find();
	TRY(record_plan_init(&plan, &settings->subject, invocation, "record"));
	TRY(translate(settings, &plan.options));
	TRY(plan_job(settings, &job, &plan.options));
	if (settings->ranks && job.rank != NO_INDEX && !number_list_has(settings->ranks, job.rank))
		return stand_aside(invocation);
	if (settings->regions && setenv("SONDE_REGION_MARKS", "1", true) != 0)
		return error_no_memory();
	bool speaks = own_job_is_first(&job, settings->ranks);
	if (!speaks && !log_enabled(LOG_STEPS))
		log_configure(NULL, LOG_NOTICE);
	TRY(record_plan_load(&plan, &settings->subject));
	if (settings->rotate)
		return_large_blocks();

	AUTO(session_free) struct session *session = NULL;
	TRY(session_new(&plan.options, &session));
	TRY(session_start(session, &invocation->exit_status));
	struct session_result result;
	AUTO(error_free) struct error *err = session_record(session, &result);
	// Said at once: the program may run on for hours.
	if (err)
		print_failure(err);
	else if (speaks && (err = print_closing_lines(&result, &plan.options)))
		console_message(err->message);
	struct launch_ending ending = session_wait(session);
	invocation->exit_status = err ? EXIT_STATUS_OWN_FAILURE : ending.status;
	invocation->fatal_signal = err ? 0 : ending.signal;
	return NULL;
}

const struct command command_record = {
	.name = "record",
	.summary = "Sample the stacks of a command, or of running processes",
	.usage = "[OPTION...] (-- COMMAND [ARGUMENT...] | -p PID,... | --all)",
	.details =
		"Threads and child processes are included. The exit status is the command's,\n"
		"or 125 for a failure of Sonde's own.\n"
		"Under mpirun or srun each rank writes a file into one folder, which -o names.\n\n"
		"Examples:\n"
		"  sonde record -- ./sim input.dat\n"
		"  sonde record --wall -- ./server\n"
		"  sonde record -p 4711 --duration 10\n"
		"  sonde record -p 4711 --rotate 60 --keep 600 -o night/\n"
		"  mpirun -n 64 sonde record -o job/ -- ./sim\n",
	.groups = (const struct option_group[]){{"Sampling", subject_option_specs, FIELD(subject)},
						{"Recording", option_specs, 0},
						{0}},
	.settings_size = sizeof(struct settings),
	.runs_program = true,
	.run = run,
};
