/* Undoes what tracing does to a thread's system call. An interrupt, and any signal that a traced
 * thread ignores, ends a call as a real signal would: with EINTR, or with part of a transfer done.
 *
 * A wait is restarted, and ended by us when its first time-out is due. A transfer is finished with
 * further calls, and then given back its registers with the sum. */
#pragma once

#include "sampling/ptrace/transfer.h"

enum call_state {
	CALL_LEFT_ALONE,
	CALL_RESTARTS,	// by itself, traced or not
	CALL_FINISHING, // its registers are ours, so it must be followed to the end
};

/* Zeroed, it knows of no call. */
struct call_repair {
	uint64_t interrupted_at; // if began_at is of a wait that was only seen from outside
	enum call_state state;
	uint64_t began_at;	 // or later; 0 for now
	uint64_t deadline;	 // 0 unless a restart sets its time-out back
	unsigned blind_restarts; // that may have set back a time-out which we cannot see
	bool was_sampled;

	// While it is finishing.
	register_set original;
	uint64_t done, length_addr;
	bool is_peek;
};

/* At any stop of a thread but one on its way into a call. True if the thread then has a restart
 * code from us, on which the kernel acts only if it passes through an interrupt. */
bool call_repair_at_stop(struct call_repair *repair, uint32_t tid, register_set *registers,
			 uint64_t now);

/* For a signal that is not ignored: the call ends as it would have without us. */
void call_repair_give_up(struct call_repair *repair, uint32_t tid);

/* Whether the program would notice if the thread were let go now. */
bool call_repair_needs_tracer(const struct call_repair *repair, uint64_t now);
