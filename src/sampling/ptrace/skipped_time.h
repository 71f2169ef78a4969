/* The CPU time of threads that the stop sampler left alone, by reason. */
#pragma once

#include "recorder/recorder.h"

enum skip_reason {
	SKIP_CHILDREN,
	SKIP_WAIT,
	SKIP_LEAK_CHECKER,
	SKIP_32_BIT,
	SKIP_NOT_ALLOWED,
	SKIP_REASON_COUNT,
};

/* Zeroed, it has none. */
struct skipped_time {
	uint64_t ns[SKIP_REASON_COUNT];
};

/* Adds a note for each reason that cost `least_ns` or more. */
MUST_USE struct error *skipped_time_add_notes(const struct skipped_time *skipped, uint64_t least_ns,
					      struct recorder *recorder);

/* For a thread that could not be seized: notes why, unless it was only exiting or in the middle of
 * an exec. */
MUST_USE struct error *skipped_time_note_refusal(struct recorder *recorder, uint32_t tid,
						 uint32_t own_tracer, bool *is_lasting);
