/* What each thread of some processes is doing now, for `sonde dump`.
 *
 * A blocked thread is read from outside. One that runs is sampled, as in a recording, until it has
 * given a stack. So nothing is stopped or traced, unless perf_event is denied. */
#pragma once

#include "profile/profile.h"
#include "sampling/options.h"

enum thread_state { THREAD_RUNNING, THREAD_BLOCKED, THREAD_STOPPED, THREAD_ENDED };

struct thread_snapshot {
	uint32_t row; // of the profile's threads
	enum thread_state state;
	const char *why_unread; // if it has no stack
	uint32_t waits_for;	// the thread that it waits for without a time limit, by its place
				// in the list; or NO_INDEX
	uint32_t deadlock;	// the place of the first thread of its cycle, or NO_INDEX
	uint64_t runs;		// on a CPU, when it was read
};

struct snapshot {
	/* Its frames have names. Each thread with a stack has one total, and a wait if blocked. */
	struct profile *profile;
	VEC(struct thread_snapshot) threads; // by process, and in the order of /proc
};

/* Of a zeroed snapshot. Of the options it takes `pids` and `symbols`. It blocks SIGIO for good. */
MUST_USE struct error *snapshot_take(struct snapshot *snapshot,
				     const struct record_options *options);
void snapshot_fini(struct snapshot *snapshot);
