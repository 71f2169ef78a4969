#include "sampling/perf/safe_period.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "os/procfs.h"
#include "sampling/perf/copy_sampler.h"
#include "sampling/perf/ring_plan.h"

enum {
	SHORTEST_PERIOD_NS = 10000, // the kernel's floor for its clocks
	SURELY_SAFE_NS = 200000,
	UNWINDING_NS = 4000, // our own part, which counts where we share the program's core
	PROBES = 15,
};

static int by_length(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A sample shows as a gap between two readings of the clock. */
static uint64_t median_gap(void)
{
	// The copy ends at the first page that was never touched.
	char stack_in_use[RING_FULL_COPY];
	explicit_bzero(stack_in_use, sizeof(stack_in_use));

	uint64_t gaps[PROBES];
	for (size_t i = 0; i < PROBES; i++) {
		uint64_t begin = clock_now(), now = begin;
		for (gaps[i] = 0; now - begin < SURELY_SAFE_NS;) {
			uint64_t before = now;
			now = clock_now();
			gaps[i] = MAX(gaps[i], now - before);
		}
	}
	qsort(gaps, PROBES, sizeof(*gaps), by_length);
	return gaps[PROBES / 2];
}

static uint64_t measure_sample_cost(void)
{
	AUTO(copy_sampler_free) struct copy_sampler *sampler = NULL;
	AUTO(error_free)
	struct error *err = copy_sampler_new(&(struct copy_options){SURELY_SAFE_NS}, &sampler);
	if (!err)
		err = copy_sampler_attach(sampler, gettid());
	return err ? 0 : median_gap();
}

uint64_t safe_period(uint64_t wanted_ns)
{
	long most_per_second =
		procfs_setting("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
	// Rounded up, since the kernel refuses a frequency that is even 1 Hz too high.
	uint64_t allowed_ns = howmany(NS_PER_SECOND, MAX(most_per_second, 1));
	uint64_t period_ns = MAX(wanted_ns, MAX(SHORTEST_PERIOD_NS, allowed_ns));
	if (period_ns >= SURELY_SAFE_NS)
		return period_ns;
	uint64_t cost_ns = measure_sample_cost() + UNWINDING_NS;
	log_at(LOG_STEPS, "a sample costs about %" PRIu64 " ns", cost_ns);
	return MAX(period_ns, MIN(cost_ns * 5 / 2, SURELY_SAFE_NS));
}
