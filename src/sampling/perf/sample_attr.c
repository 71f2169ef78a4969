#include "sampling/perf/sample_attr.h"

#include "arch/registers.h"
#include "base/clock.h"
#include "events/perf_open.h"
#include "sampling/perf/decode.h"

// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
enum { READ_FORMAT_LOST = 1 << 4 };

static struct perf_event_attr inherited(struct perf_event_attr attr, bool at_exec)
{
	attr.inherit = attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.disabled = attr.enable_on_exec = at_exec;
	attr.sample_type = DECODE_IDENTITY;
	return attr;
}

struct perf_event_attr sample_attr_tracking(const struct copy_options *options)
{
	struct perf_event_attr attr =
		inherited(perf_event_software(PERF_COUNT_SW_DUMMY), options->starts_at_exec);
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.build_id = 1;
	attr.build_id = perf_event_probe(&attr, 0) == 0;
	return attr;
}

static struct perf_event_attr attr_of_event(const struct copy_options *options, uint32_t index)
{
	if (options->event_count)
		return event_attr(options->events[index].terms, options->events[index].domain);
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_CPU_CLOCK);
	attr.exclude_kernel = !perf_event_may_enter_kernel();
	return attr;
}

struct perf_event_attr sample_attr_sampling(const struct copy_options *options, uint32_t index,
					    uint32_t copy_bytes)
{
	struct perf_event_attr attr = inherited(attr_of_event(options, index),
						options->starts_at_exec && !options->starts_paused);
	attr.disabled |= options->starts_paused;
	if (!options->event_count || event_is_clock(&options->events[index])) {
		attr.sample_period = options->period_ns;
	} else if (options->event_period) {
		// Asked for the period as well, a software event would give a sample every time.
		attr.sample_period = options->event_period;
	} else {
		attr.freq = 1;
		attr.sample_freq =
			MAX((NS_PER_SECOND + options->period_ns / 2) / options->period_ns, 1);
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	}
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (!attr.exclude_kernel) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_user = 1;
	}
	attr.sample_regs_user = registers_perf_mask();
	attr.sample_stack_user = copy_bytes;
	attr.context_switch = options->wants_switches && !index;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;
	if (perf_event_probe(&attr, 0) != 0)
		attr.read_format &= ~(uint64_t)READ_FORMAT_LOST;
	return attr;
}
