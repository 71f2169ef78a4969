#include "sampling/perf/sample_cost.h"

#include <inttypes.h>

#include "arch/registers.h"
#include "base/clock.h"
#include "base/log.h"
#include "events/perf_open.h"
#include "events/perf_ring.h"
#include "os/procfs.h"

enum {
	SHORTEST_PERIOD_NS = 10000, // the kernel's floor for its clocks
	SURELY_SAFE_NS = 200000,
	UNWINDING_NS = 4000, // our own part, which counts where we share the program's core
	SWITCHING_NS = 20000,
	PRESUMED_COST_NS = 20000,
	PROBE_COPY = 8 << 10,
	PROBE_RING = 32 << 10,
	PROBES = 7,
};

static int by_length(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Spins until the next sample, which shows as a gap between two readings of the clock. */
static bool time_next_sample(struct ring *ring, uint64_t *whole_ns)
{
	ring_refresh(ring);
	ring_consume(ring, ring->head - ring->tail);
	uint64_t began_at = clock_now(), before = began_at, now = began_at;
	for (bool has_sample = false; !has_sample;) {
		if (now - began_at > 50 * NS_PER_MS)
			return false;
		uint64_t latest = clock_now();
		ring_refresh(ring);
		has_sample = ring->head != ring->tail;
		before = now;
		now = has_sample ? clock_now() : latest;
	}
	*whole_ns = now - before;
	return true;
}

/* From our last instruction before a sample to our first after it. */
static uint64_t measure(bool wakes)
{
	// The copy ends at the first page that was never touched.
	char stack_in_use[PROBE_COPY];
	explicit_bzero(stack_in_use, sizeof(stack_in_use));

	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_CPU_CLOCK);
	attr.sample_period = SURELY_SAFE_NS;
	attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = host_arch()->perf_mask;
	attr.sample_stack_user = PROBE_COPY;
	attr.wakeup_events = wakes;
	AUTO(close) int fd = perf_event_open_on(&attr, 0, -1);
	SCOPED(ring_close) struct ring ring = {0};
	AUTO(error_free)
	struct error *err = ring_map(&ring, fd, MAX(PROBE_RING, sysconf(_SC_PAGESIZE)));
	uint64_t whole[PROBES];
	for (size_t i = 0; i < PROBES; i++)
		if (err || !time_next_sample(&ring, &whole[i]))
			return PRESUMED_COST_NS;
	qsort(whole, PROBES, sizeof(*whole), by_length);
	// Below the middle, since being preempted only ever adds time.
	return whole[PROBES / 3];
}

uint64_t sample_cost_safe_period(uint64_t wanted_ns, bool preempts)
{
	long most_per_second =
		procfs_setting("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
	// Rounded up, since the kernel refuses a frequency that is even 1 Hz too high.
	uint64_t allowed_ns = howmany(NS_PER_SECOND, MAX(most_per_second, 1));
	uint64_t period_ns = MAX(wanted_ns, MAX(SHORTEST_PERIOD_NS, allowed_ns));
	if (period_ns >= SURELY_SAFE_NS)
		return period_ns;
	uint64_t cost_ns = measure(preempts) + UNWINDING_NS + (preempts ? SWITCHING_NS : 0);
	log_at(LOG_STEPS, "a sample costs about %" PRIu64 " ns", cost_ns);
	return MAX(period_ns, MIN(cost_ns * 5 / 2, SURELY_SAFE_NS));
}
