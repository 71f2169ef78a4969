/* How many threads share a run's work, which is what its speed-up is measured against. Launchers
 * and helper threads do not count, nor do threads that only take over from others. */
#pragma once

#include "analysis/view.h"

enum thread_part {
	THREAD_HELPS,
	THREAD_WORKS,
	THREAD_LEADS, // it works only while the others do not, and so takes the place of one
};

struct working_threads {
	uint32_t count; // the most at one time, summed over the ranks
	uint32_t ranks;
	uint8_t *parts; // enum thread_part, by thread
};

struct error *working_threads_init(struct working_threads *working, const struct view *view);
void working_threads_fini(struct working_threads *working);

/* Whether that time is of one of the `count`. */
static inline bool working_threads_hold(const struct working_threads *working,
					struct profile_activity activity)
{
	enum thread_part part = working->parts[activity.thread];
	return part == THREAD_WORKS ||
	       (part == THREAD_LEADS && activity.state != PROFILE_STATE_BLOCKED);
}
