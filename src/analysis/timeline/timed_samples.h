/* All samples of a view in memory, 16 bytes each, for a browser that asks about one range of time
 * after another. */
#pragma once

#include <stdatomic.h>

#include "analysis/timeline/sample_source.h"

struct timed_sample {
	uint64_t weight;
	uint32_t total : 31; // the view's row with its activity
	uint32_t is_wait : 1;
	uint32_t tick; // since the start of its run
};

struct timed_samples {
	VEC(struct timed_sample) list;
	uint64_t tick_ns; // a power of ten, so that round times are exact; 0 until they are read
	atomic_bool is_unwanted; // another thread may set it, to end the reading early
};

/* Of zeroed ones. A sample for which the view has no total is left out. */
MUST_USE struct error *timed_samples_read(struct timed_samples *samples, const struct view *view,
					  struct sample_source source);
void timed_samples_fini(struct timed_samples *samples);

/* Adds those inside the span to `costs`, which has one for each of the view's totals. */
void timed_samples_sum(const struct timed_samples *samples, struct time_span span,
		       struct cost *costs);
