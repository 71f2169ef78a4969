/* Slows the reading of threads that are expensive to sample, as those with very deep stacks are.
 * The samples' weights make up for it. */
#pragma once

#include "recorder/recorder.h"

/* Zeroed, it knows no cost yet. */
struct pace {
	uint64_t cost_ns;
};

/* Takes in how long one sample has held its thread up. */
void pace_observe(struct pace *pace, uint64_t cost_ns);

/* The time between samples at which they take `percent` of a thread's time. */
static inline uint64_t pace_period(const struct pace *pace, unsigned percent)
{
	return pace->cost_ns * 100 / percent;
}

MUST_USE struct error *pace_note_slowed(struct recorder *recorder);
