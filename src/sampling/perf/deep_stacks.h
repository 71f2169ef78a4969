/* Stands between the merged stream and the recorder, and sees to the stacks that run off the
 * kernel's copy or have an interpreter's frames: both are called deep here. It judges when
 * `preempt` is worth its cost, and finishes the proof of each live read.
 *
 * A deep sample that was not read gives its weight to the same thread's nearest one that was. So
 * deep and shallow code keep their true shares, and which reads fail hardly depends on where the
 * program is. With no such sample near, it stays cut. */
#pragma once

#include "base/containers/id_table.h"
#include "sampling/perf/event_queue.h"

/* Set the first two fields, and zero the rest. */
struct deep_stacks {
	struct raw_sink sink;
	bool changes_mode; // between `copy` and `preempt`

	bool wants_preempt; // more than 1% of some thread's recent stacks are deep
	uint32_t forbidden_tid, unproved_tid; // a thread that stays cut for that reason, or 0
	bool has_skipped;		      // reads, to save the program's time

	// Private.
	struct id_table threads;
	uint64_t wanted_at, deep_at;
	unsigned relapses;
};

void deep_stacks_fini(struct deep_stacks *deep);

/* Takes every event, in the order of time. A sample must have its stack. */
MUST_USE struct error *deep_stacks_take(struct deep_stacks *deep,
					const struct queued_event *queued);

/* Takes a touch instead. Its address is its own, so it cannot give its weight to another. */
MUST_USE struct error *deep_stacks_take_touch(struct deep_stacks *deep,
					      const struct queued_event *queued);

/* Asks for `preempt` before any sample has shown the need. */
void deep_stacks_expect(struct deep_stacks *deep, uint64_t time);

/* Sends the weight that has been waiting since before `time`. */
MUST_USE struct error *deep_stacks_flush(struct deep_stacks *deep, uint64_t time);

// How far apart two samples may be if one is to stand for the other.
#define DEEP_STACKS_NEAR_NS UINT64_C(250000000)
