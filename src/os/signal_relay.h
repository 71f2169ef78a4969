/* Our signals, as events, for a recorder that stands between a user and a program.
 *
 * A signal sent to us alone is meant for the program and must be passed on. One
 * sent to the process group has reached it already, and must not arrive twice.
 * Nothing in a signal tells the two apart, so a small witness process in the
 * same group says whether it got the signal too. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "base/error.h"

struct signal_relay {
	int fd; // readable when a signal has come
	int witness_fd;
	pid_t witness_pid;
	sigset_t inherited_mask;
	struct sigaction inherited_child_action;
};

struct relayed_signal {
	int number;
	bool is_from_kernel; // and so from the terminal
	bool is_for_us;	     // it was sent to us, and not to our group
};

/* For descriptors with O_ASYNC. Real-time signals would pile up while we are held up, and use up a
 * quota that the program shares. This one merges, so its sender must repeat it. */
#define SIGNAL_FROM_DESCRIPTOR SIGIO

/* Blocks the signals for the rest of this process's life. Call it before any thread starts. */
MUST_USE struct error *signal_relay_open(struct signal_relay *relay);
void signal_relay_close(struct signal_relay *relay);

/* In a forked child: brings back the mask and dispositions that we were started with. */
void signal_relay_restore(const struct signal_relay *relay);

/* False if no signal is waiting. */
bool signal_relay_next(struct signal_relay *relay, struct relayed_signal *out);

bool signal_is_job_stop(int number);
bool signal_asks_to_end(int number);

/* Lets a stop signal stop this process until it is continued, or `watched` is. False if it had
 * no effect, as a job-control signal has none in an orphaned group. */
bool signal_relay_suspend(const struct signal_relay *relay, int number, pid_t watched);

/* It pauses or resumes a recording, and is never meant for the program, however late it comes. */
static inline bool signal_is_pause(const struct relayed_signal *signal)
{
	return signal->number == SIGUSR1 && signal->is_for_us;
}
