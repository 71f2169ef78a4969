#include "sampling/perf/event_attrs.h"

#include <linux/hw_breakpoint.h>

#include "arch/registers.h"
#include "base/clock.h"
#include "events/perf_open.h"
#include "sampling/memory/page_owners.h"
#include "sampling/perf/decode.h"
#include "sampling/perf/kernel/fault_time.h"
#include "sampling/perf/scouts.h"

// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
enum { READ_FORMAT_LOST = 1 << 4 };

// Touches come in bursts, which fill a ring long before the clock would.
enum { TOUCHES_A_WAKE = 32, TOUCHES_A_READ = 4, SCOUTS_A_READ = 2 };

// Loading one library takes longer than this.
static const uint64_t tripwire_period_ns = 50 * NS_PER_US;

/* A sample that wakes the reader costs about three of the quiet ones. Unless the user chose them,
 * they come half as often, but not so seldom as to lower a rate that is low already. */
static uint64_t period_of(const struct perf_options *options, enum event_role role)
{
	if (role != ROLE_PREEMPT || options->sampler == SAMPLER_PREEMPT)
		return options->period_ns;
	return MAX(options->period_ns, MIN(2 * options->period_ns, 2100 * NS_PER_US + 1));
}

static uint64_t choose_registers(struct perf_event_attr attr)
{
	const struct arch *arch = host_arch();
	attr.sample_regs_user = arch->perf_mask | arch->optional_perf_mask;
	return arch->optional_perf_mask && perf_event_probe(&attr, 0) == 0 ? attr.sample_regs_user
									   : arch->perf_mask;
}

static struct perf_event_attr with_stack(struct perf_event_attr attr, uint32_t copy_bytes)
{
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = choose_registers(attr);
	attr.sample_stack_user = copy_bytes;
	return attr;
}

static struct perf_event_attr sampling(const struct perf_options *options, enum event_role role,
				       uint32_t index, uint32_t copy_bytes)
{
	const struct event *event = &options->events[index];
	struct perf_event_attr attr = event_attr(event->terms, event->domain);
	uint64_t period_ns = period_of(options, role);
	if (event_is_clock(event)) {
		attr.sample_period = period_ns;
		attr.sample_type = role == ROLE_FAST ? PERF_SAMPLE_PERIOD : 0;
	} else if (options->event_period) {
		// Asked for the period as well, a software event would give a sample every time.
		attr.sample_period = options->event_period;
	} else {
		attr.freq = 1;
		attr.sample_freq = MAX((NS_PER_SECOND + period_ns / 2) / period_ns, 1);
		attr.sample_type = PERF_SAMPLE_PERIOD;
	}
	attr = with_stack(attr, copy_bytes);
	if (!attr.exclude_kernel) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_user = 1;
	}
	attr.wakeup_events = role == ROLE_PREEMPT;
	// One source of switches is enough, and a second would tell of each twice.
	attr.context_switch =
		!index && role != ROLE_FAST && (options->wants_switches || role == ROLE_PREEMPT);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;
	if (perf_event_probe(&attr, 0) != 0)
		attr.read_format &= ~(uint64_t)READ_FORMAT_LOST;
	return attr;
}

static struct perf_event_attr touching(enum event_role role)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_PAGE_FAULTS_MIN);
	attr.sample_period = role == ROLE_SCOUT ? SCOUT_PERIOD : TOUCH_PERIOD;
	attr.wakeup_events = role == ROLE_SCOUT	  ? SCOUTS_A_READ
			     : role == ROLE_TOUCH ? TOUCHES_A_WAKE
						  : TOUCHES_A_READ;
	attr.sample_type = DECODE_PAGE_SIZE;
	if (perf_event_probe(&attr, 0) != 0)
		attr.sample_type = 0;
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
	case ROLE_FAULT_START:
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
		attr.sample_period = FAULT_TIME_PERIOD;
		return attr;
	case ROLE_FAULT_END:
		attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
		attr.sample_period = FAULT_TIME_PERIOD;
		// For `preempt`. A second event for that mode would not stay in step with the
		// starts.
		attr.wakeup_events = options->sampler != SAMPLER_COPY;
		return with_stack(attr, copy_bytes);
	case ROLE_TOUCH:
	case ROLE_TOUCH_PREEMPT:
		return with_stack(touching(role), copy_bytes);
	case ROLE_SCOUT:
		return with_stack(touching(role), MIN(copy_bytes, SCOUT_COPY_BYTES));
	case ROLE_PROBE:
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.config = 0;
		attr.bp_type = HW_BREAKPOINT_X;
		attr.bp_len = sizeof(long);
		attr.sample_period = 1;
		attr.sample_type = PERF_SAMPLE_PERIOD;
		return with_stack(attr, copy_bytes);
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
	attr.inherit = role != ROLE_PROBE && !options->is_on_cpus;
	attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.disabled = attr.enable_on_exec =
		options->starts_at_exec && role != ROLE_PROBE && role != ROLE_FAST;
	attr.sample_type |= DECODE_IDENTITY;
	return attr;
}
