/* The rings of all CPUs, read as one stream in the order of time. */
#pragma once

#include "base/vec.h"
#include "events/perf_ring.h"
#include "sampling/perf/ring_plan.h"

struct cpu_rings {
	int cpu;
	bool is_busy; // the program may run on it
	struct ring samples, tracking;
};

struct pending_record {
	struct ring *ring;
	size_t size;
	uint64_t time;
	bool is_tracking;
};

struct ring_set {
	struct ring_plan plan;
	VEC(struct cpu_rings) cpus;
	VEC(struct pending_record) filled; // the rings that may have more for this round
	uint64_t horizon;
	uint64_t clock_offset; // of our time namespace, which the kernel leaves out of its records
};

/* Of a zeroed set. The rings shrink until the kernel grants them, and leave a like share
 * of locked memory for each of `neighbours` other recorders. */
MUST_USE struct error *ring_set_open(struct ring_set *set, uint64_t period_ns, uint32_t neighbours);
void ring_set_fini(struct ring_set *set);

/* Begins a round, which covers what was written before now. A later record
 * could depend on one that we have not seen yet in another CPU's ring. */
void ring_set_refresh(struct ring_set *set);

/* The oldest record of the round, which the caller must consume. */
bool ring_set_next(struct ring_set *set, struct pending_record *out);
