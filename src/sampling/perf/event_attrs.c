#include "sampling/perf/event_attrs.h"

#include "arch/registers.h"
#include "base/clock.h"
#include "events/perf_open.h"
#include "sampling/perf/decode.h"

// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
enum { READ_FORMAT_LOST = 1 << 4 };

// Loading one library takes longer than this.
static const uint64_t tripwire_period_ns = 50 * NS_PER_US;

/* A sample that wakes the reader costs about three of the quiet ones. Unless the user chose them,
 * they come half as often, but not so seldom as to lower a rate that is low already. */
static uint64_t period_of(const struct perf_options *options, enum event_role role)
{
	if (role == ROLE_COPY || options->sampler == SAMPLER_PREEMPT)
		return options->period_ns;
	return MAX(options->period_ns, MIN(2 * options->period_ns, 2100 * NS_PER_US + 1));
}

static struct perf_event_attr sampling(const struct perf_options *options, enum event_role role,
				       uint32_t index, uint32_t copy_bytes)
{
	const struct event *event = &options->events[index];
	struct perf_event_attr attr = event_attr(event->terms, event->domain);
	uint64_t period_ns = period_of(options, role);
	if (event_is_clock(event)) {
		attr.sample_period = period_ns;
	} else if (options->event_period) {
		// Asked for the period as well, a software event would give a sample every time.
		attr.sample_period = options->event_period;
	} else {
		attr.freq = 1;
		attr.sample_freq = MAX((NS_PER_SECOND + period_ns / 2) / period_ns, 1);
		attr.sample_type = PERF_SAMPLE_PERIOD;
	}
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (!attr.exclude_kernel) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_user = 1;
	}
	attr.sample_regs_user = registers_perf_mask();
	attr.sample_stack_user = copy_bytes;
	if (role == ROLE_PREEMPT) {
		attr.wakeup_events = 1;
		// One source of switches is enough, and a second would tell of each twice.
		attr.context_switch = !options->wants_switches && !index;
	}
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;
	if (perf_event_probe(&attr, 0) != 0)
		attr.read_format &= ~(uint64_t)READ_FORMAT_LOST;
	return attr;
}

static struct perf_event_attr attr_of_role(const struct perf_options *options, enum event_role role,
					   uint32_t event, uint32_t copy_bytes)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_DUMMY);
	switch (role) {
	case ROLE_TRACKING:
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.build_id = 1;
		attr.build_id = perf_event_probe(&attr, 0) == 0;
		return attr;
	case ROLE_SWITCHES:
		attr.context_switch = 1;
		return attr;
	case ROLE_TRIPWIRE:
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = tripwire_period_ns;
		return attr;
	default:
		return sampling(options, role, event, copy_bytes);
	}
}

struct perf_event_attr event_attrs_for(const struct perf_options *options, enum event_role role,
				       uint32_t event, uint32_t copy_bytes)
{
	struct perf_event_attr attr = attr_of_role(options, role, event, copy_bytes);
	attr.inherit = attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.disabled = attr.enable_on_exec = options->starts_at_exec;
	attr.sample_type |= DECODE_IDENTITY;
	return attr;
}
