/* Holds some work of ours to a share of the time, but lets a short burst run ahead of that. */
#pragma once

#include "base/clock.h"
#include "base/macros.h"

struct allowance {
	uint64_t one_in;   // the share
	uint64_t burst_ns; // of our CPU time
	uint64_t paid_at;  // when the work so far will have been within its share
};

static inline uint64_t allowance_opens_at(const struct allowance *allowance)
{
	return clock_excess(allowance->paid_at, allowance->burst_ns * allowance->one_in);
}

static inline uint64_t allowance_begin(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* For the work since allowance_begin gave `began`. */
static inline void allowance_spend(struct allowance *allowance, uint64_t began)
{
	uint64_t now = clock_now(), spent_ns = allowance_begin() - began;
	allowance->paid_at = MAX(allowance->paid_at, now) + spent_ns * allowance->one_in;
}
