#include "sampling/perf/ring_plan.h"

#include "base/clock.h"
#include "base/macros.h"

enum {
	LARGEST_RING = 8 << 20,
	SMALLEST_RING = 8 << 10,
	LARGEST_TRACKING_RING = 256 << 10,
	USUAL_TRACKING_RING = 32 << 10, // holds the mappings of a program with 150 libraries
	// However much may be locked, all rings together take the larger of these.
	MOST_IN_ALL = 32 << 20,
	MOST_FOR_EACH_CPU = 1 << 20,
	SAMPLE_OVERHEAD = 1024, // registers, and a kernel call chain
	FEWEST_SLOTS = 3,
};

// How often rings are drained, and for how long they should last if their reader is kept waiting.
static const uint64_t drain_interval_ns = 50 * NS_PER_MS, endurance_ns = 120 * NS_PER_MS;

uint64_t ring_plan_total(const struct ring_plan *plan, const struct ring_needs *needs)
{
	return (uint64_t)needs->cpu_count *
	       (plan->sample_ring_bytes + plan->tracking_ring_bytes + 2 * needs->page_size);
}

/* The kernel reserves the whole copy for each sample, whatever it fills. */
static struct ring_plan plan_around(uint32_t ring_bytes, const struct ring_needs *needs)
{
	uint64_t slots = ring_bytes / (RING_FULL_COPY + SAMPLE_OVERHEAD);
	// The copy gives up its last part, which few stacks need, before samples are put at risk.
	uint32_t room =
		SAMPLE_OVERHEAD + (slots >= MAX(endurance_ns / needs->period_ns, FEWEST_SLOTS)
					   ? RING_FULL_COPY
					   : RING_USUAL_COPY);
	room = MIN(room, ring_bytes / FEWEST_SLOTS);
	uint32_t copy_bytes = (room - SAMPLE_OVERHEAD) & ~7U;
	uint32_t tracking_bytes = MIN(MAX(ring_bytes / 16, USUAL_TRACKING_RING),
				      MIN(ring_bytes / 2, LARGEST_TRACKING_RING));
	return (struct ring_plan){
		.sample_ring_bytes = ring_bytes,
		.tracking_ring_bytes = MAX(tracking_bytes, MAX(SMALLEST_RING, needs->page_size)),
		.copy_bytes = copy_bytes,
		.watermark_bytes = MIN(MAX(drain_interval_ns / needs->period_ns, 1) * copy_bytes,
				       ring_bytes / 2),
	};
}

struct ring_plan ring_plan_for(const struct ring_needs *needs)
{
	uint64_t wanted =
		MAX(endurance_ns / needs->period_ns, 16) * (RING_USUAL_COPY + SAMPLE_OVERHEAD);
	uint32_t ring_bytes = LARGEST_RING;
	while (ring_bytes / 2 >= wanted ||
	       ring_bytes > MAX(MOST_IN_ALL / needs->cpu_count, MOST_FOR_EACH_CPU))
		ring_bytes /= 2;
	for (bool is_limited = false; ring_bytes >= MAX(SMALLEST_RING, needs->page_size);
	     ring_bytes /= 2, is_limited = true) {
		struct ring_plan plan = plan_around(ring_bytes, needs);
		plan.is_limited = is_limited;
		if (ring_plan_total(&plan, needs) <= needs->budget_bytes)
			return plan;
	}
	return (struct ring_plan){.is_limited = true};
}
