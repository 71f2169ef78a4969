#include "sampling/rate_limit.h"

#include "base/clock.h"

void rate_limit_observe(struct rate_limit *rate_limit, uint64_t cost_ns)
{
	// A first look at a module is slow once, and says nothing of the next sample.
	cost_ns = MIN(cost_ns, 4 * MAX(rate_limit->cost_ns, 25 * NS_PER_US));
	rate_limit->cost_ns = (7 * rate_limit->cost_ns + cost_ns) / 8;
}

struct error *rate_limit_note_slowed(struct recorder *recorder)
{
	return recorder_note(
		recorder, "stops-slowed", "",
		"threads that were expensive to sample were sampled less often, and those samples weigh more");
}
