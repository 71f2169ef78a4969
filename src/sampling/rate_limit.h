/* Slows the reading of threads that are expensive to sample, as those with very deep stacks are.
 * The samples' weights make up for it. */
#pragma once

#include "recorder/recorder.h"

/* Zeroed, it knows no cost yet. */
struct rate_limit {
	uint64_t cost_ns;
};

/* Takes in how long one sample has held its thread up. */
void rate_limit_observe(struct rate_limit *rate_limit, uint64_t cost_ns);

/* The time between samples at which they take `percent` of a thread's time. */
static inline uint64_t rate_limit_period(const struct rate_limit *rate_limit, unsigned percent)
{
	return rate_limit->cost_ns * 100 / percent;
}

MUST_USE struct error *rate_limit_note_slowed(struct recorder *recorder);
