#include "record/stragglers.h"

#include "base/clock.h"
#include "base/log.h"

// They are idle when they use less CPU time than the first in the course of the second.
static const uint64_t little_work_ns = 20 * NS_PER_MS, idle_ns = 2 * NS_PER_SECOND;

bool stragglers_are_idle(struct stragglers *stragglers, const char *program, uint64_t counted_ns)
{
	uint64_t now = clock_now();
	if (!stragglers->since || counted_ns > stragglers->counted_ns + little_work_ns) {
		stragglers->since = stragglers->since ?: now;
		stragglers->active_at = now;
		stragglers->counted_ns = counted_ns;
	}
	if (!stragglers->are_announced && now - stragglers->since > NS_PER_SECOND / 2) {
		stragglers->are_announced = true;
		log_at(LOG_NOTICE,
		       "%s has ended and left processes running; recording until they end or idle, or Ctrl-C",
		       program);
	}
	return now - stragglers->active_at > idle_ns;
}
