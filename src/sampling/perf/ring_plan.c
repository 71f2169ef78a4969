#include "sampling/perf/ring_plan.h"

#include "base/clock.h"
#include "base/macros.h"

enum {
	LARGEST_RING = 8 << 20,
	LARGEST_TRACKING_RING = 256 << 10,
	SMALLEST_RING = 8 << 10,
	SAMPLE_OVERHEAD = 1024, // registers, and a kernel call chain
	FEWEST_SLOTS = 8,
	USUAL_COPY = 32 << 10,
};

// How often rings are drained, and for how long they should last if we are kept waiting.
static const uint64_t drain_interval_ns = 12 * NS_PER_MS, endurance_ns = 100 * NS_PER_MS;

uint64_t ring_plan_total(const struct ring_plan *plan, const struct ring_needs *needs)
{
	return (uint64_t)needs->busy_cpu_count * plan->busy_ring_bytes +
	       (uint64_t)(needs->cpu_count - needs->busy_cpu_count) * plan->idle_ring_bytes +
	       (uint64_t)needs->cpu_count * (plan->tracking_ring_bytes + 2 * needs->page_size);
}

/* The kernel reserves the whole copy for each sample, whatever it fills. */
static struct ring_plan plan_around(uint32_t ring_bytes, const struct ring_needs *needs)
{
	uint32_t smallest = MAX(SMALLEST_RING, needs->page_size);
	uint64_t per_drain = MAX(drain_interval_ns / needs->period_ns, 1);
	// A fast rate gives up the copy's last part, which few stacks need, to lose no samples.
	uint64_t room = MAX(ring_bytes / per_drain, USUAL_COPY + SAMPLE_OVERHEAD);
	room = MIN(room, MIN(ring_bytes / FEWEST_SLOTS, RING_FULL_COPY + SAMPLE_OVERHEAD));
	uint32_t copy_bytes = (room - MIN(room / 2, SAMPLE_OVERHEAD)) & ~7U;

	struct ring_plan plan = {
		.busy_ring_bytes = ring_bytes,
		.idle_ring_bytes = MIN(ring_bytes, MAX(64U << 10, smallest)),
		.tracking_ring_bytes = MIN(MAX(ring_bytes / 16, smallest), LARGEST_TRACKING_RING),
		.copy_bytes = copy_bytes,
		.watermark_bytes = MIN(per_drain * copy_bytes, ring_bytes / 4),
	};
	// Mappings are made where the program runs, but every CPU's ring is of one size.
	while (plan.tracking_ring_bytes > smallest &&
	       (uint64_t)plan.tracking_ring_bytes * needs->cpu_count > needs->budget_bytes / 8)
		plan.tracking_ring_bytes /= 2;
	return plan;
}

struct ring_plan ring_plan_for(const struct ring_needs *needs)
{
	uint64_t wanted =
		MAX(endurance_ns / needs->period_ns, FEWEST_SLOTS) * (USUAL_COPY + SAMPLE_OVERHEAD);
	uint32_t ring_bytes = LARGEST_RING;
	while (ring_bytes / 2 >= wanted)
		ring_bytes /= 2;
	uint64_t budget_bytes = MIN(needs->budget_bytes, RING_MOST_BYTES);
	uint32_t smallest = MAX(SMALLEST_RING, needs->page_size);
	for (; ring_bytes >= smallest; ring_bytes /= 2) {
		struct ring_plan plan = plan_around(ring_bytes, needs);
		// On a large node the CPUs that a bound rank never uses would take the most.
		while (ring_plan_total(&plan, needs) > budget_bytes &&
		       plan.idle_ring_bytes > smallest)
			plan.idle_ring_bytes /= 2;
		if (ring_plan_total(&plan, needs) <= budget_bytes)
			return plan;
	}
	return (struct ring_plan){0};
}
