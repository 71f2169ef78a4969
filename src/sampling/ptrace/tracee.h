/* Stops of traced threads, and how to go on from each without the program noticing.
 *
 * Signal stops are looked at and never collected (WNOWAIT), so that a real signal is
 * still delivered if we are killed while it waits. Call these on the tracer's thread. */
#pragma once

#include "os/launcher.h"
#include "recorder/recorder.h"

enum tracee_stop_kind {
	TRACEE_TRIGGERED,   // by the SIGSTOP of our perf event
	TRACEE_INTERRUPTED, // by PTRACE_INTERRUPT
	TRACEE_SIGNALLED,   // a signal of the program's own
	TRACEE_JOB_STOPPED, // its process has really been stopped
	TRACEE_EXECUTED,    // `tid` is now the process's id, whatever it was
	TRACEE_GONE,
};

struct tracee_stop {
	enum tracee_stop_kind kind;
	uint32_t tid;
	int signal; // to deliver, or 0
};

/* The next stop, which must be resumed or released. A dead thread is reaped:
 * through `launch`, if it is that program. */
bool tracee_next(struct launch *launch, struct tracee_stop *out);

/* Has a system call start again that failed with EINTR only because it was traced.
 * True if there was one. */
bool tracee_restart_call(const struct tracee_stop *stop);

void tracee_resume(const struct tracee_stop *stop);

/* Detaches. A set-uid program does not get its privileges while it is traced,
 * so one that was just executed is made to execute again. */
MUST_USE struct error *tracee_release(const struct tracee_stop *stop, struct recorder *recorder);

/* For a thread that could not be seized or read: notes why and with what `effect`, unless it was
 * only exiting or in the middle of an exec. */
MUST_USE struct error *tracee_note_refusal(struct recorder *recorder, uint32_t tid,
					   const char *effect, bool *is_lasting);
