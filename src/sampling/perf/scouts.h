/* Decides when the scouts are on: a second, much denser event of page faults for `record --memory`.
 *
 * No event counts only the faults of huge pages, and one in TOUCH_PERIOD would be out by 100 MB.
 * But those faults are slow, so while a program has no others it can afford a sample of every few.
 * The scouts that find small pages are thrown away, and too many of them turn the event off. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

enum {
	SCOUT_PERIOD = 3,
	SCOUT_COPY_BYTES = 8 << 10, // so that a ring outlasts the start of a flood
};

/* Zeroed, they are on. */
struct scouts {
	bool are_off;
	uint64_t misses; // when they were last judged

	// Private.
	uint64_t small_touches; // since then
	uint64_t paid_at, judged_at, on_until;
	unsigned returns;
};

/* For every touch but the scouts' misses. */
void scouts_count_touch(struct scouts *scouts, bool is_huge);

/* `misses` is the number of scouts so far that found a small page. True if `are_off` changed. */
bool scouts_judge(struct scouts *scouts, uint64_t misses, uint64_t now);

/* When they should be judged again at the latest. */
uint64_t scouts_wake_at(const struct scouts *scouts);
