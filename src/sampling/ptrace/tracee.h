/* One traced thread: what each of its stops means, and how it goes on from there. */
#pragma once

#include <sys/queue.h>

#include "sampling/ptrace/call_repair.h"
#include "sampling/ptrace/exec_repair.h"

enum tracee_state {
	TRACEE_STOPPING,
	TRACEE_STOPPED,
	TRACEE_FOLLOWED, // it runs, but stops on its way into and out of each system call
};

struct tracee {
	uint32_t tid;
	enum tracee_state state;
	bool is_in_call; // its next stop at a call is on the way out

	// Of its present stop.
	bool is_at_entry, is_job_stopped;
	bool has_registers;
	struct stopped_thread thread; // before any repair
	uint64_t first_argument;
	int signal; // to deliver

	struct call_repair call;
	uint64_t runs_when_blocked; // if not 0, call.began_at holds only if it has not run since
	struct exec_repair exec;

	// For traced_process.h.
	struct traced_process *process;
	LIST_ENTRY(tracee) siblings;
	bool is_wanted;
	uint64_t held_until;
};

/* Whether a call can be repaired only in a thread that was followed into it. Then a program is
 * followed from its start, and a thread that has been let go is never stopped again. */
static inline bool tracee_must_stay_traced(void)
{
	return !registers_keep_first_argument();
}

/* Attaches without stopping it. */
bool tracee_seize(uint32_t tid);
void tracee_interrupt(struct tracee *tracee);

/* The same for a thread that was blocked at `since`, after so many runs on a CPU. */
void tracee_interrupt_wait(struct tracee *tracee, uint32_t pid, uint64_t since, uint64_t runs);

/* Takes in a stop, with the status that waitpid gave, and repairs the call that it cut. */
void tracee_take_stop(struct tracee *tracee, uint32_t pid, int status, uint64_t now);

/* Whether the program would notice if it were let go now. */
bool tracee_needs_tracer(const struct tracee *tracee, uint64_t now);

/* As LeakSanitizer does, which then must find no other tracer on any thread. */
bool tracee_starts_own_tracer(const struct tracee *tracee);

void tracee_follow(struct tracee *tracee);
void tracee_detach(const struct tracee *tracee);
