#include <ctype.h>
#include <limits.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/symbol_options.h"
#include "cli/terminal.h"
#include "record/session.h"
#include "report/report.h"

// A prime, so that sampling does not fall into step with the program's own timers.
enum { DEFAULT_FREQUENCY = 997 };

struct settings {
	const char *output;
	text_list pids;
	double frequency, flush, delay, duration;
	uint64_t period;
	enum sampler_choice sampler;
	bool wall, paused;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec option_specs[] = {
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE|DIR/",
	 "where to write (default: an unused name, PROGRAM.sonde)"},
	{"frequency", 'F', OPTION_NUMBER, FIELD(frequency), "HZ",
	 "samples per second of CPU time (997)", .least = 0.001},
	{"period", 'c', OPTION_INTEGER, FIELD(period), "PERIOD",
	 "nanoseconds of CPU time between samples", .least = 1, .most = 1e15},
	{"pid", 'p', OPTION_LIST, FIELD(pids), "PID,...",
	 "attach to running processes and their children"},
	{"wall", 0, OPTION_FLAG, FIELD(wall),
	 .help = "also record blocked time, with the system call waited in"},
	{"sampler", 0, OPTION_CHOICE, FIELD(sampler), .choices = sampler_names,
	 .help = "copy never touches the program; stop reads any depth (auto)"},
	{"delay", 0, OPTION_NUMBER, FIELD(delay), "SECONDS", "begin to sample after this long",
	 .most = 1e9},
	{"duration", 0, OPTION_NUMBER, FIELD(duration), "SECONDS",
	 "sample for this long; the program runs on", .least = 0.001, .most = 1e9},
	{"paused", 0, OPTION_FLAG, FIELD(paused),
	 .help = "begin paused; SIGUSR1 to sonde resumes and pauses"},
	{"flush", 0, OPTION_NUMBER, FIELD(flush), "SECONDS", "how often to append to the file (1)",
	 .least = 0.01, .most = 1e6},
	{0},
};

static uint64_t nanoseconds(double seconds)
{
	return (uint64_t)(seconds * NS_PER_SECOND);
}

/* Commas as from `pgrep -d,`, or white space as from pidof. */
static struct error *parse_pids(const char *list, pid_list *out)
{
	static const char separators[] = ", \t\r\n";
	for (const char *at = list; *(at += strspn(at, separators));) {
		char *end;
		unsigned long pid = strtoul(at, &end, 10);
		if (!isdigit((unsigned char)*at) || !pid || pid > INT_MAX ||
		    !strchr(separators, *end))
			return error_new(ERROR_USAGE, "-p takes process ids, not '%s'", list);
		if (!vec_push(out, pid))
			return error_no_memory();
		at = end;
	}
	return NULL;
}

static void release_options(struct record_options *options)
{
	vec_fini(&options->pids);
}

static struct error *translate(const struct invocation *invocation, struct record_options *out)
{
	const struct settings *settings = invocation->settings;
	vec_each(list, &settings->pids)
		TRY(parse_pids(*list, &out->pids));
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
	out->paused = settings->paused;
	out->delay_ns = nanoseconds(settings->delay);
	out->duration_ns = nanoseconds(settings->duration);
	out->output = settings->output;
	out->period_ns =
		settings->period
			?: MAX(nanoseconds(1 / (settings->frequency ?: DEFAULT_FREQUENCY)), 1);
	out->flush_ns = nanoseconds(settings->flush);
	return NULL;
}

/* So that it can be pasted into a shell. */
static void print_as_argument(const char *path)
{
	bool is_plain = true;
	for (const char *c = path; *c; c++)
		is_plain &= isalnum((unsigned char)*c) || strchr("/._+-,:@%", *c);
	fputs(is_plain ? "" : "'", stderr);
	fputs(*path == '-' ? "./" : "", stderr);
	AUTO(free) char *copy = strdup(path);
	for (char *rest = copy; rest;) {
		text_write_printable(stderr, strsep(&rest, "'"));
		fputs(rest ? "'\\''" : "", stderr);
	}
	fputs(is_plain ? "" : "'", stderr);
}

static struct error *print_closing_lines(const struct session_result *result)
{
	int signal = result->profile->runs.items[0].signal;
	TRY(report_write_summary(result->profile, stderr, terminal_style(stderr)));
	if (signal)
		fprintf(stderr, "The program was killed by signal %d (SIG%s, %s).\n", signal,
			sigabbrev_np(signal) ?: "RT", strsignal(signal));
	fputs("Wrote ", stderr);
	text_write_printable(stderr, result->path);
	fprintf(stderr, " (%.0f KB). Next: sonde report --by line ",
		(double)MAX(result->file_size, 1000) / 1000);
	print_as_argument(result->path);
	fputc('\n', stderr);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(release_options) struct record_options options = {0};
	TRY(translate(invocation, &options));
	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&(struct symbol_options){0}, NULL, 0, &sources));
	// Every report applies these two afresh, so that removing one takes effect.
	sources.settings.maps = NULL;
	sources.settings.path_rules = NULL;
	options.symbols = &sources.settings;

	AUTO(session_free) struct session *session = NULL;
	TRY(session_new(&options, &session));
	TRY(session_start(session, &invocation->exit_status));
	struct session_result result;
	AUTO(error_free) struct error *err = session_record(session, &result);
	if (!err)
		err = print_closing_lines(&result);
	// Said at once: the program may run on for hours.
	if (err)
		console_message(err->message);
	int program_status = session_wait(session);
	invocation->exit_status = err ? EXIT_STATUS_OWN_FAILURE : program_status;
	return NULL;
}

const struct command command_record = {
	.name = "record",
	.summary = "Sample the stacks of a command, or of running processes",
	.usage = "[OPTION...] (-- COMMAND [ARGUMENT...] | -p PID,...)",
	.details = "Threads and child processes are included. The exit status is the command's,\n"
		   "or 125 for a failure of Sonde's own.\n",
	.groups = (const struct option_group[]){{"Options", option_specs, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.flush = 1},
	.runs_program = true,
	.run = run,
};
