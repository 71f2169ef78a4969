/* Sums a stream of samples into a profile's totals, faster than profile_add_total() can.
 *
 * The samples of a merged file come recording by recording, so whenever a batch has only new
 * threads, the totals so far are taken to be complete and their index is forgotten. Should a thread
 * come back, it gets further rows for activities that it already has, which every view adds up. */
#pragma once

#include "profile/thread_totals.h"

/* Set the first two fields, and zero the rest. */
struct sample_sums {
	struct profile *profile;
	struct thread_totals *packed; // optional: takes the totals that are complete
	struct hash_index index;
	uint32_t threads_end; // no sample so far is of this thread or a later one
};

void sample_sums_fini(struct sample_sums *sums);

/* A sample_visitor, whose context is a struct sample_sums. */
struct error *sample_sums_add(void *context, struct profile_sample *samples, size_t count);
