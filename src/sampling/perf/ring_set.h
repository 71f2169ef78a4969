/* The rings of the CPUs that the program uses. Others get theirs if it comes to them. */
#pragma once

#include <stdatomic.h>

#include "base/containers/vec.h"
#include "events/perf_ring.h"
#include "sampling/perf/ring_plan.h"

struct cpu_rings {
	int cpu;
	struct ring samples, tracking; // zeroed until they are opened
};

struct ring_set {
	struct ring_plan plan;
	const char *limit; // that made the plan smaller, in words that follow "raise"; or NULL
	bool is_limited_by_ulimit;  // by it, so much that the user should know
	VEC(struct cpu_rings) cpus; // all that are online
	// Those that are open. Readers go through it while it grows.
	struct cpu_rings **open;
	_Atomic uint32_t open_count;
};

/* Of a zeroed set: opens rings for the CPUs that we may run on, which the program inherits, or for
 * all. They shrink until the kernel grants them, and leave a like share of locked memory for each
 * of `neighbours` other recorders. */
MUST_USE struct error *ring_set_open(struct ring_set *set, uint64_t period_ns, uint32_t neighbours,
				     bool on_all_cpus);
void ring_set_fini(struct ring_set *set);

/* Opens the rings of one more CPU, smaller than the others if need be. */
MUST_USE struct error *ring_set_add(struct ring_set *set, struct cpu_rings *rings);

/* On any thread: whether the kernel has told of a task or mapping that the recorder has not had. */
bool ring_set_has_tracking_records(const struct ring_set *set);
