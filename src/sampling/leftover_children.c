#include "sampling/leftover_children.h"

#include "base/clock.h"
#include "base/log.h"

// They are idle when they use less CPU time than the first in the course of the second.
static const uint64_t little_work_ns = 20 * NS_PER_MS, idle_ns = 2 * NS_PER_SECOND;

bool leftover_children_are_idle(struct leftover_children *leftovers, const char *program,
				uint64_t counted_ns)
{
	uint64_t now = clock_now();
	if (!leftovers->since || counted_ns > leftovers->counted_ns + little_work_ns) {
		leftovers->since = leftovers->since ?: now;
		leftovers->active_at = now;
		leftovers->counted_ns = counted_ns;
	}
	if (!leftovers->are_announced && now - leftovers->since > NS_PER_SECOND / 2) {
		leftovers->are_announced = true;
		log_at(LOG_NOTICE,
		       "%s has ended and left processes running; recording until they end or idle, or Ctrl-C",
		       program);
	}
	return now - leftovers->active_at > idle_ns;
}
