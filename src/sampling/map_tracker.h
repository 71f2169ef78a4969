/* Follows mappings where no perf event reports them.
 *
 * Reading /proc/PID/maps for every sample would cost too much, and a library
 * can be swapped for another at the same address. So each stack is checked: one
 * readlink for each file that it passes through, and the maps only on a mismatch. */
#pragma once

#include "base/containers/id_table.h"
#include "recorder/raw_event.h"

/* Zeroed but for its sink, it is empty. */
struct map_tracker {
	struct raw_sink sink; // gets a RAW_MAP for each mapping that is new
	struct id_table processes;
};

void map_tracker_fini(struct map_tracker *tracker);

/* Forgets a process that has ended or executed another program. */
void map_tracker_observe(struct map_tracker *tracker, const struct raw_event *event);

/* If *changed comes back true, the stack was unwound by stale mappings. */
MUST_USE struct error *map_tracker_verify(struct map_tracker *tracker, uint32_t pid, uint32_t tid,
					  const struct unwind_stack *stack, bool *changed);
