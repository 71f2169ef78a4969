/* The samples of a view, for an analysis that needs their times. */
#pragma once

#include "analysis/view.h"
#include "profile/reader.h"

struct sample_source {
	struct error *(*stream)(void *context, sample_visitor *visit, void *visit_context);
	void *context; // `stream` is NULL if there is no timeline
};

/* Gives the start of each thread's run, for the caller to free; NULL without memory. */
uint64_t *sample_source_origins(const struct profile *profile);

/* The least of 1, 2, 5, 10, 20 and so on that cuts a length into at most so many steps. */
uint64_t round_step(uint64_t length, uint64_t most_steps);

/* Adds a sample to equal bins, which lie `stride` apart in memory. A wait is spread over its
 * length, and what lies outside goes to the nearest bin. */
struct time_bins {
	uint64_t from, width;
	uint32_t count;
};

void time_bins_add(struct time_bins bins, uint64_t *weights, size_t stride, bool is_wait,
		   uint64_t end, uint64_t weight);
