/* Reads a running thread's stack to any depth, and its interpreter's frames, without stopping or
 * tracing it.
 *
 * The sample wakes the reader that is pinned to the same CPU, which preempts the thread before it
 * runs another instruction. The sample has its registers, and its memory holds still for as long as
 * it is off the CPU. To the program this is one more context switch.
 *
 * The scheduler promises none of this, so each read is proved:
 * 1. the thread's next record is that it was preempted, and the reader did not wait for that;
 * 2. both ends of the kernel's copy are still in the live stack;
 * 3. it is switched in nowhere until the read has ended, which deep_stacks.h checks. */
#pragma once

#include "recorder/sample_unwinder.h"
#include "sampling/perf/event_queue.h"

struct wake_up {
	uint64_t time;	  // when the reader had the CPU; 0 unless a record woke it
	uint64_t wait_ns; // on the run queue, before that
};

/* What a reader has learned of the scheduler. Zeroed, it expects waits of 0. */
struct wake_history {
	unsigned short_waits; // since the last of 0
};

/* The first part of the proof. `next` is the record after the sample on its CPU.
 *
 * Where a wake-up preempts, the kernel does not read its clock again before the switch, so the wait
 * is exactly 0. One that preempts lazily does read it, and there a short wait has to do. */
bool preempt_followed_at_once(const struct raw_event *sample, const struct raw_event *next,
			      struct wake_up wake_up, struct wake_history *history);

/* Unwinds with the live memory behind the sample's copy, and checks the second part. Unless *read
 * is then READ_DONE, the stack is what the copy alone would have given. */
MUST_USE struct error *preempt_unwind(struct sample_unwinder *unwinder,
				      const struct address_space *space,
				      const struct raw_event *event, struct unwind_stack *out,
				      enum live_read *read);
