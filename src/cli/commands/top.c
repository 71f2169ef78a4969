#include <errno.h>
#include <sys/socket.h>

#include "analysis/filter/window.h"
#include "base/clock.h"
#include "cli/framework/console.h"
#include "cli/live/live_screen.h"
#include "cli/options/subject_options.h"
#include "report/terminal/screen.h"
#include "sampling/session.h"

enum { MOST_PARTS = 300 }; // each takes a descriptor

struct top_settings {
	struct subject_settings subject;
	const char *last;
	double interval;
	bool native;
};

#define FIELD(name) offsetof(struct top_settings, name)

static const struct option_spec options[] = {
	{"last", 0, OPTION_TEXT, FIELD(last), "DURATION",
	 .help = "how much of the past is shown (5s)"},
	{"interval", 0, OPTION_NUMBER, FIELD(interval), "SECONDS", "between screens (1)",
	 .least = 0.05, .most = 3600},
	{"native", 0, OPTION_FLAG, FIELD(native),
	 .help = "show runtimes' own frames and unnamed code too"},
	{0},
};

static struct error *count_parts(const struct top_settings *settings, uint64_t interval_ns,
				 uint32_t *out)
{
	uint64_t last_ns;
	TRY(window_read_last(settings->last, &last_ns));
	if (last_ns / interval_ns > MOST_PARTS)
		return error_new(ERROR_USAGE,
				 "--last can be at most %d times --interval; raise that",
				 MOST_PARTS);
	*out = howmany(last_ns, interval_ns);
	return NULL;
}

/* In the child, which ends as `sonde record` would. */
static struct error *record(struct record_options *recording, int socket_fd,
			    struct invocation *invocation)
{
	recording->take_part = live_parts_send;
	recording->part_context = &socket_fd;
	AUTO(session_free) struct session *session = NULL;
	TRY(session_new(recording, &session));
	TRY(session_start(session, &invocation->exit_status));
	AUTO(error_free)
	struct error *err = live_parts_send(&socket_fd, -1)
				    ?: session_record(session, &(struct session_result){0});
	if (err)
		console_message(err->message);
	struct launch_ending ending = session_wait(session);
	invocation->exit_status = err ? EXIT_STATUS_OWN_FAILURE : ending.status;
	invocation->fatal_signal = err ? 0 : ending.signal;
	return NULL;
}

static void live_screen_fini(struct live_screen *live)
{
	live_parts_fini(&live->parts);
	held_output_close(&live->output);
}

static struct error *run(struct invocation *invocation)
{
	const struct top_settings *settings = invocation->settings;
	SCOPED(record_plan_fini) struct record_plan plan = {0};
	TRY(record_plan_init(&plan, &settings->subject, invocation, "top"));
	plan.options.flush_ns = plan.options.rotate_ns =
		(uint64_t)(settings->interval * NS_PER_SECOND);
	SCOPED(live_screen_fini)
	struct live_screen live = {.recording = &plan.options,
				   .filter = {.native = settings->native,
					      .folds_unnamed = true,
					      .may_match_nothing = true},
				   .parts.socket_fd = -1,
				   .output = {.our_fd = -1, .their_fd = -1, .file_fd = -1}};
	TRY(count_parts(settings, plan.options.rotate_ns, &live.parts.most));
	TRY(error_advise(screen_check(stdout), "make a profile for it with 'sonde record'"));
	TRY(record_plan_load(&plan, &settings->subject));
	plan.sources.settings.skips_loops = true;
	TRY(held_output_open(&live.output));
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "socketpair");
	live.parts.socket_fd = ends[0];
	live.recorder = fork();
	if (live.recorder == 0) {
		close(TAKE_FD(live.parts.socket_fd));
		held_output_adopt(&live.output);
		// The socket stays open to the very end, which is how the screen knows of that.
		return record(&plan.options, ends[1], invocation);
	}
	close(ends[1]);
	return live.recorder < 0 ? error_system(errno, "fork") : live_screen_run(&live, invocation);
}

const struct command command_top = {
	.name = "top",
	.summary = "Watch where the time goes, while it runs",
	.usage = "[OPTION...] (-- COMMAND [ARGUMENT...] | -p PID,... | --all)",
	.details =
		"Shows the screens of 'sonde browse' for the last few seconds. z freezes them,\n"
		"w saves them, and ? lists all keys. A command's output is held until you leave.\n"
		"q then interrupts the command, and l leaves it to run on.\n\n"
		"Examples:\n"
		"  sonde top -- ./sim input.dat\n"
		"  sonde top --wall -p 4711\n",
	.groups = (const struct option_group[]){{"Sampling", subject_option_specs, FIELD(subject)},
						{"Screen", options, 0},
						{0}},
	.settings_size = sizeof(struct top_settings),
	.defaults = &(const struct top_settings){.last = "5s", .interval = 1},
	.runs_program = true,
	.run = run,
};
