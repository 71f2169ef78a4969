/* For formats that know only samples of equal weight. Ours differ, so they are restated as a number
 * of nominal samples, each of one period. Where all weights are equal that is their count. */
#pragma once

#include "analysis/view.h"

/* The weight of a nominal sample; never 0. */
uint64_t nominal_period(const struct view *view);

static inline uint64_t nominal_rounded(uint64_t weight, uint64_t period)
{
	return weight / period + (weight % period >= period - period / 2);
}

/* Rounded, but at least 1 for any weight at all. */
static inline uint64_t nominal_samples(uint64_t weight, uint64_t period)
{
	return weight ? MAX(nominal_rounded(weight, period), 1) : 0;
}
