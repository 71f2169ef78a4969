#include <ctype.h>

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
	double frequency, flush;
	uint64_t period;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec option_specs[] = {
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE|DIR/",
	 "where to write (default: an unused name, PROGRAM.sonde)"},
	{"frequency", 'F', OPTION_NUMBER, FIELD(frequency), "HZ",
	 "samples per second of CPU time (997)", .least = 0.001},
	{"period", 'c', OPTION_INTEGER, FIELD(period), "PERIOD",
	 "nanoseconds of CPU time between samples", .least = 1, .most = 1e15},
	{"flush", 0, OPTION_NUMBER, FIELD(flush), "SECONDS", "how often to append to the file (1)",
	 .least = 0.01, .most = 1e6},
	{0},
};

static uint64_t nanoseconds(double seconds)
{
	return (uint64_t)(seconds * NS_PER_SECOND);
}

static struct error *translate(const struct invocation *invocation, struct record_options *out)
{
	const struct settings *settings = invocation->settings;
	if (!invocation->operand_count)
		return error_new(ERROR_USAGE,
				 "no command to record, as in 'sonde record -- ./program'");
	if (settings->frequency && settings->period)
		return error_new(ERROR_USAGE, "-F and -c both set the rate, so give only one");
	out->command = invocation->operands;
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
	struct record_options options = {0};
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
	.summary = "Run a program and sample its stacks",
	.usage = "[OPTION...] -- COMMAND [ARGUMENT...]",
	.details = "Threads and child processes are included. The exit status is the command's,\n"
		   "or 125 for a failure of Sonde's own.\n",
	.groups = (const struct option_group[]){{"Options", option_specs, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.flush = 1},
	.runs_program = true,
	.run = run,
};
