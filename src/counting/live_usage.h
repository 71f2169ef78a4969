/* What a running process has used since we first looked at it. */
#pragma once

#include "base/containers/id_map.h"
#include "base/error.h"
#include "events/usage.h"

struct thread_switches {
	uint64_t voluntary, involuntary;
};

/* Set `pid`, and zero the rest. */
struct live_usage {
	uint32_t pid;
	bool has_ended;
	uint64_t first[USAGE_KINDS], last[USAGE_KINDS];

	// Private.
	uint64_t start_ns; // tells it from a later process with its id
	bool was_seen;
	struct id_map threads;
	VEC(struct thread_switches) switches;
};

void live_usage_fini(struct live_usage *usage);

/* Brings `last` up to date, unless the process is gone. */
MUST_USE struct error *live_usage_look(struct live_usage *usage);

/* Adds all but the wall time to `sum`. The peak of memory is that of the process's whole life. */
void live_usage_add(const struct live_usage *usage, uint64_t sum[static USAGE_KINDS]);
