/* Drops the samples of a process that has paused itself (see events/mark.h), or whose rank is not
 * wanted. Sampling goes on meanwhile, so a pause takes effect at its own time, however late we read
 * of it. */
#pragma once

#include "recorder/tasks.h"

struct sample_filter {
	const char *ranks;  // a list of those to keep; NULL for all
	bool awaits_resume; // a process that has not asked to resume counts as paused
};

/* Whether the sample is to be stored. A wait covers the time up to its sample, and is cut at the
 * last pause or resume, which changes *time and *weight. */
bool sample_filter_keeps(const struct sample_filter *filter, const struct task_process *process,
			 bool is_wait, uint64_t *time, uint64_t *weight);
