/* The difference between two means, with a confidence interval. docs/diff.md gives the method. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One quantity, as each run of one side measured it. A run that is not added measured 0. */
struct series {
	double sum, sum_of_squares;
	double sampling_variance; // the sum of the runs'
};

static inline void series_add(struct series *series, double value, double sampling_variance)
{
	series->sum += value;
	series->sum_of_squares += value * value;
	series->sampling_variance += sampling_variance;
}

struct estimate {
	double before, after; // means
	double low, high;     // of after - before
	bool significant;     // the interval leaves out 0
};

/* `runs` counts those of each side. `risk` is the chance that the interval misses the truth.
 * `least_noise` is the relative deviation from run to run that is assumed whatever the runs show.
 */
struct estimate estimate_change(const struct series sides[2], const uint32_t runs[2], double risk,
				double least_noise);

/* The relative deviation from run to run that the runs do show, beyond that of sampling. */
double estimate_noise(const struct series sides[2], const uint32_t runs[2]);
