/* Decides how long to go on for processes that the launched program leaves
 * running: while they work, but an idle daemon must not hold us. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, none has been seen. */
struct leftover_children {
	uint64_t since, active_at, counted_ns;
	bool are_announced;
};

/* Call it while some are left. `counted_ns` is the recording's CPU time so far. */
bool leftover_children_are_idle(struct leftover_children *leftovers, const char *program,
				uint64_t counted_ns);
