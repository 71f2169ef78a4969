/* Decides which threads of one process are traced, and for how long.
 *
 * The kernel discards a signal that a process ignores, unless the thread that it is addressed to is
 * traced: the main thread or, for SIGCHLD, the child's parent. Then it wakes any thread for it, and
 * cuts that one's call. So the main thread is traced only while all the others are, where such a
 * cut can be repaired, and no other thread while it has children.
 *
 * Stopping hundreds of idle threads for each sample would cost too much. So one that is blocked is
 * sent back to its wait and followed, until that ends or the main thread rests.
 *
 * Where tracee_must_stay_traced, all of them are followed all the time. */
#pragma once

#include "base/containers/id_table.h"
#include "sampling/ptrace/protocol.h"
#include "sampling/ptrace/tracee.h"

/* What the tracer's process holds. Set `control_fd`, and zero the rest. */
struct tracer {
	int control_fd; // -1 once the recorder is gone
	struct id_table processes, tracees;
	struct id_table waits; // the REQUEST_WAITING for each thread that has not been seized since
	volatile uint32_t seizing_pid; // only while we are inside that system call
};

struct traced_process {
	struct tracer *tracer;
	uint32_t pid;
	LIST_HEAD(, tracee) tracees;
	uint32_t tracee_count;
	struct tracee *leader; // while it is traced
	bool wants_leader;     // which waits for the others to stop
	bool is_let_go;	       // for good, though its threads would have had to stay traced
	uint64_t others_stay_until, others_followed_until, leader_left_at;
};

/* NULL without memory. */
struct traced_process *traced_process_get(struct tracer *tracer, uint32_t pid);

/* For a thread that is attached already. NULL without memory. */
struct tracee *traced_process_add(struct traced_process *process, uint32_t tid);

/* For one that is no longer attached. */
void traced_process_remove(struct tracee *tracee);

/* Whether or not that is safe. */
void traced_process_attach_for_sample(struct traced_process *process, uint32_t tid);

void traced_process_request_stop(struct traced_process *process, uint32_t tid, uint64_t now);

/* After tracee_take_stop: hands the thread to the recorder, if that has asked for it. */
void traced_process_offer(struct tracee *tracee, uint64_t now);

/* Takes every step that is possible now, and frees a process that has no tracees. Gives the time by
 * which it must be called again. */
uint64_t traced_process_advance(struct traced_process *process, uint64_t now);
