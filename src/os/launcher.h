/* Starts the program as a shell would, but holds it just before exec, so that
 * samplers can be attached to see everything from the loader on. */
#pragma once

#include <sys/resource.h>

#include "os/foreground.h"
#include "os/parent_helper.h"
#include "os/signal_relay.h"

struct launch {
	pid_t pid; // 0 if nothing was launched
	const char *name;
	int channel_fd;	 // -1 once it has been released
	int stop_signal; // that we should stop with, for the shell to see; or 0
	struct foreground foreground;
	pid_t parent_helper_pid;	 // 0 if we are the program's parent ourselves
	int parent_helper_fd, report_fd; // the first is for its owner to take
	bool has_ended;
	int wait_status;     // once it has ended,
	struct rusage usage; // with that of the children that it waited for
};

/* Call it before changing any limit or policy of our own, which the program would inherit.
 * `helper` may be NULL. */
MUST_USE struct error *launch_prepare(struct launch *launch, char *const *command,
				      const struct signal_relay *relay,
				      parent_helper_main *parent_helper);

/* Lets it exec. If that fails, it ends with a shell's status of 126 or 127. */
MUST_USE struct error *launch_release(struct launch *launch);

/* Ends a program that was never released, and leaves any other to run. */
void launch_fini(struct launch *launch);

/* Whether it has ended. It may set `stop_signal`. */
bool launch_poll(struct launch *launch);

/* For poll(): how long may pass before the next launch_poll if no SIGCHLD comes. */
int launch_patience_ms(const struct launch *launch);

static inline bool launch_is_running(const struct launch *launch)
{
	return launch->pid && !launch->has_ended;
}

/* Sends a signal that we got to the program, unless it got that one itself. */
void launch_pass_on(struct launch *launch, const struct relayed_signal *signal);

/* If there is a `stop_signal`: stops us too, and returns when either of us is continued. */
void launch_follow_stop(struct launch *launch, const struct signal_relay *relay);

/* Passes signals on until it has ended. */
void launch_wait(struct launch *launch, struct signal_relay *relay);

struct launch_ending {
	int status; // as a shell gives it: 128 + N for signal N
	int signal; // that killed it, or 0
};

struct launch_ending launch_ending(const struct launch *launch);
