#include "sampling/ptrace/pace.h"

#include "base/clock.h"

// The kernel's part of a stop: an interrupt, a signal and two context switches.
static const uint64_t switching_ns = 25 * NS_PER_US;

void pace_observe(struct pace *pace, uint64_t handling_ns)
{
	// A first look at a module is slow once, and says nothing of the next stop.
	uint64_t cost_ns = MIN(handling_ns + switching_ns, 4 * MAX(pace->cost_ns, switching_ns));
	pace->cost_ns = (7 * pace->cost_ns + cost_ns) / 8;
}

uint64_t pace_period(const struct pace *pace, const struct pace_policy *policy,
		     unsigned sampled_threads)
{
	uint64_t for_the_thread = pace->cost_ns * 100 / policy->percent;
	uint64_t for_the_tracer = pace->cost_ns * sampled_threads * 2;
	return MAX(policy->period_ns, MAX(for_the_thread, for_the_tracer));
}

struct error *pace_note_slowed(struct recorder *recorder)
{
	return recorder_note(
		recorder, "stops-slowed", "",
		"threads that were dear to stop were sampled less often, and those samples weigh more");
}
