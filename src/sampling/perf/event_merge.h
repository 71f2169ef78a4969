/* The records of all CPUs, as one stream in the order of time. */
#pragma once

#include "sampling/perf/cpu_reader.h"

struct queued_sink {
	struct error *(*take)(void *context, struct queued_event *event);
	void *context;
};

/* A CPU's queue of samples, or its ring of tasks and mappings, with the time of its oldest. */
struct merge_source {
	uint64_t time;
	struct cpu_reader *reader;
	bool is_tracking;
};

/* Zeroed, it has no readers. */
struct event_merge {
	VEC(struct cpu_reader *) readers; // its own
	VEC(struct merge_source) heap;
};

void event_merge_fini(struct event_merge *merge);

/* Hands over all that happened up to `horizon`, which must not lie ahead. A later record could
 * depend on one that we have not seen yet in another CPU's ring. */
MUST_USE struct error *event_merge_deliver(struct event_merge *merge, uint64_t horizon,
					   struct queued_sink sink);
