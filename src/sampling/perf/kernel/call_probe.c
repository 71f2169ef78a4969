#include "sampling/perf/kernel/call_probe.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "arch/syscall_sites.h"
#include "base/clock.h"
#include "events/perf_open.h"

// One lucky hit on a site that is seldom measured must not make a large row.
enum { MOST_WEIGHT_FACTOR = 8, MOST_PERIODS = 4 };

// A debugger that has just attached finds the breakpoints free after the sum of these.
static const uint64_t longest_probe_ns = 60 * NS_PER_MS, tracer_check_ns = 40 * NS_PER_MS;

/* The kernel can keep the CPU until a call ends or sleeps. But so can a scheduler that does not let
 * us in, and then the thread is found in the call in which it next sleeps. So a thread that has
 * gone to sleep counts only if it did so at once or, in a program that does little else, soon. */
static const uint64_t longest_prompt_wait_ns = 8 * NS_PER_US,
		      short_way_to_sleep_ns = 20 * NS_PER_US,
		      long_way_to_sleep_ns = 300 * NS_PER_US;

enum { MOST_SLEEPS_IN_A_ROW = 24 }; // with no sign that the scheduler ever lets us in

/* Between two threads with the same events, the kernel switches without touching those. A probe
 * ends that for good, and in a virtual machine each such switch then costs 10 microseconds more. So
 * threads are left alone while those come more often than once in this interval. */
static const uint64_t handover_interval_ns = 300 * NS_PER_US, longest_handover_ns = 3 * NS_PER_US;
static const uint64_t least_handover_debt_ns = 5 * NS_PER_MS,
		      most_handover_debt_ns = 200 * NS_PER_MS;

struct error *call_prober_open(struct call_prober *prober)
{
	TRY(ticker_open(&prober->ticker, NS_PER_SECOND, -1));
	ticker_run(&prober->ticker, false);
	return NULL;
}

static uint32_t breakpoint_count(const struct probe_plan *plan)
{
	return plan->measures ? 2 * plan->count : plan->count;
}

/* A search needs only the instruction after each site. */
static uint64_t breakpoint_addr(const struct probe_plan *plan, uint32_t index)
{
	uint64_t site_addr = plan->sites[plan->measures ? index / 2 : index].runtime_addr;
	return plan->measures && index % 2 == 0 ? syscall_site_entry(site_addr)
						: site_addr + HOST_SYSCALL_SIZE;
}

static void close_probe(struct call_probe *probe)
{
	for (uint32_t i = breakpoint_count(&probe->plan); probe->tid && i-- > 0;)
		close_at(&probe->fds[i]);
	probe->tid = 0;
}

void call_prober_close(struct call_prober *prober)
{
	for (size_t i = 0; i < COUNT_OF(prober->probes); i++)
		close_probe(&prober->probes[i]);
	ticker_close(&prober->ticker);
}

void call_prober_set_pace(struct call_prober *prober, struct probe_pace pace)
{
	prober->pace = pace;
	prober->ticker.period_ns = pace.interval_ns ?: prober->ticker.period_ns;
	ticker_run(&prober->ticker, pace.interval_ns);
	for (size_t i = 0; !pace.interval_ns && i < COUNT_OF(prober->probes); i++)
		close_probe(&prober->probes[i]);
}

static struct call_probe *probe_of(struct call_prober *prober, uint32_t tid)
{
	for (size_t i = 0; i < COUNT_OF(prober->probes); i++)
		if (prober->probes[i].tid == tid)
			return &prober->probes[i];
	return NULL;
}

static bool has_returned_from(const struct planned_site *site,
			      const struct unwind_registers *registers)
{
	return registers->value[ARCH_PC] == site->runtime_addr + HOST_SYSCALL_SIZE &&
	       syscall_site_latest(registers) == site->runtime_addr;
}

static bool is_at_return(const struct call_probe *probe, const struct unwind_registers *registers)
{
	for (uint32_t i = 0; i < probe->plan.count; i++)
		if (has_returned_from(&probe->plan.sites[i], registers))
			return true;
	return false;
}

static uint64_t weigh_hit(struct call_probe *probe, const struct unwind_registers *registers)
{
	uint64_t pc = registers->value[ARCH_PC];
	for (uint32_t i = 0; i < probe->plan.count; i++) {
		struct planned_site *site = &probe->plan.sites[i];
		bool is_return = has_returned_from(site, registers);
		site->was_used |= is_return || pc == syscall_site_entry(site->runtime_addr);
		if (is_return && probe->plan.measures && !probe->is_decided) {
			site->was_inside = true;
			return (uint64_t)((double)probe->weight_ns *
					  fmin(1 / site->chance, MOST_WEIGHT_FACTOR));
		}
	}
	return 0;
}

static void observe_switch(struct call_prober *prober, const struct raw_event *event)
{
	uint64_t due_at = prober->ticker.due_at;
	if (event->change == RAW_SWITCH_IN) {
		if (event->time - prober->switched_out_at < longest_handover_ns)
			prober->handover_debt_until =
				MIN(MAX(prober->handover_debt_until, event->time) +
					    handover_interval_ns,
				    event->time + most_handover_debt_ns);
		prober->switched_in_at = event->time;
		if (event->tid == prober->displaced.tid)
			prober->displaced.tid = 0;
		return;
	}
	prober->switched_out_at = event->time;
	uint64_t charged_until =
		event->time + (event->change == RAW_SWITCH_BLOCKED ? prober->pace.switch_ns : 0);
	if (prober->switched_in_at <= due_at && due_at <= charged_until)
		prober->displaced = *event;
}

void call_prober_observe(struct call_prober *prober, struct queued_event *queued)
{
	struct raw_event *event = &queued->event;
	if (event->kind == RAW_SWITCH)
		observe_switch(prober, event);
	if (event->kind == RAW_LOST)
		for (size_t i = 0; i < COUNT_OF(prober->probes); i++)
			prober->probes[i].is_decided = true;
	if (event->kind != RAW_SAMPLE)
		return;
	struct call_probe *probe = prober->pace.interval_ns ? probe_of(prober, event->tid) : NULL;
	if (queued->role == ROLE_PROBE)
		event->sample.weight = probe ? weigh_hit(probe, &event->sample.registers) : 0;
	// A tick that the kernel held back lands on the return itself, just before the hit.
	if (probe && (queued->role == ROLE_PROBE || !is_at_return(probe, &event->sample.registers)))
		probe->is_decided = true;
}

static void end_probe(struct call_prober *prober, struct call_probe *probe)
{
	if (probe->tid)
		call_sites_learn(prober->sites, &probe->plan);
	close_probe(probe);
}

static bool is_traced(struct call_prober *prober, const struct raw_event *thread, uint64_t now)
{
	if (thread->pid == prober->untraced_pid && now < prober->untraced_at + tracer_check_ns)
		return false;
	SCOPED(buffer_fini) struct buffer buffer = {0};
	if (procfs_status_number(procfs_read(thread->tid, "status", &buffer), "TracerPid:", 10, 0))
		return true;
	prober->untraced_pid = thread->pid;
	prober->untraced_at = now;
	return false;
}

static bool make_plan(struct call_prober *prober, uint32_t pid, struct probe_plan *out)
{
	if (!recorder_try_lock_spaces(prober->recorder))
		return false;
	const struct address_space *space = recorder_address_space(prober->recorder, pid);
	bool has_plan =
		space && call_sites_plan(prober->sites, space, prober->pace.search_share, out);
	recorder_unlock_spaces(prober->recorder);
	return has_plan;
}

/* They are a group, which its first starts at one stroke, and ends as soon as that is hit. */
static int set_breakpoints(const struct call_prober *prober, struct call_probe *probe)
{
	uint32_t count = breakpoint_count(&probe->plan);
	memset(probe->fds, -1, sizeof(probe->fds));
	for (uint32_t i = 0; i < count; i++) {
		struct perf_event_attr attr = *prober->attr;
		attr.bp_addr = breakpoint_addr(&probe->plan, i);
		attr.disabled = !i;
		attr.wakeup_events = prober->wakes_reader;
		probe->fds[i] = perf_event_open_in_group(&attr, probe->tid, prober->rings->cpu,
							 probe->fds[0]);
		if (probe->fds[i] < 0 ||
		    ioctl(probe->fds[i], PERF_EVENT_IOC_SET_OUTPUT, prober->rings->samples.fd) != 0)
			return errno;
	}
	while (count-- > 0)
		if (ioctl(probe->fds[count], PERF_EVENT_IOC_REFRESH, 1) != 0)
			return errno;
	return 0;
}

static struct call_probe *make_room(struct call_prober *prober)
{
	struct call_probe *oldest = prober->probes;
	for (size_t i = 1; i < COUNT_OF(prober->probes); i++)
		if (prober->probes[i].opened_at < oldest->opened_at)
			oldest = &prober->probes[i];
	struct call_probe *room = probe_of(prober, 0) ?: oldest;
	end_probe(prober, room);
	return room;
}

/* Whether it has set a new probe. */
static bool probe_thread(struct call_prober *prober, const struct raw_event *thread, uint64_t now)
{
	// It may still be in the call that its last probe is waiting for.
	struct call_probe *probe = probe_of(prober, thread->tid);
	if (probe) {
		probe->weight_ns += prober->tick_ns;
		return false;
	}
	bool is_switching = prober->handover_debt_until > now + least_handover_debt_ns;
	if (is_switching || is_traced(prober, thread, now)) {
		prober->refusal = is_switching ? PROBE_WOULD_SLOW_SWITCHES : PROBE_LEFT_TO_DEBUGGER;
		return false;
	}
	struct probe_plan plan;
	if (!make_plan(prober, thread->pid, &plan))
		return false;
	probe = make_room(prober);
	*probe = (struct call_probe){
		.tid = thread->tid, .plan = plan, .opened_at = now, .weight_ns = prober->tick_ns};
	int errnum = set_breakpoints(prober, probe);
	if (errnum)
		close_probe(probe);
	if (errnum && errnum != ESRCH && procfs_is_alive(thread->tid))
		prober->refusal = errnum;
	return !errnum;
}

static bool was_stopped_in_place(struct call_prober *prober, const struct raw_event *displaced,
				 uint64_t waited_ns)
{
	bool is_blocked = displaced->change == RAW_SWITCH_BLOCKED;
	prober->blocked_share += ((double)is_blocked - prober->blocked_share) / 16;
	prober->sleeps_in_a_row += is_blocked;
	if (!is_blocked && waited_ns < longest_prompt_wait_ns)
		prober->sleeps_in_a_row = 0;
	return !is_blocked || waited_ns < short_way_to_sleep_ns ||
	       (waited_ns < long_way_to_sleep_ns && prober->blocked_share > 0.5 &&
		prober->sleeps_in_a_row < MOST_SLEEPS_IN_A_ROW);
}

bool call_prober_work(struct call_prober *prober, uint64_t waited_ns, struct queued_event *notice)
{
	uint64_t due_at = prober->ticker.due_at, now = clock_now();
	if (!ticker_is_due(&prober->ticker))
		return false;
	// On a busy CPU we are often late, and so ticks lie further apart than their period.
	prober->tick_ns =
		MIN(due_at - prober->last_due_at, MOST_PERIODS * prober->ticker.period_ns);
	prober->last_due_at = due_at;
	for (struct call_probe *probe = prober->probes;
	     probe < prober->probes + COUNT_OF(prober->probes); probe++)
		if (probe->is_decided || !probe->plan.measures ||
		    now > probe->opened_at + longest_probe_ns)
			end_probe(prober, probe);
	struct raw_event thread = prober->displaced;
	prober->displaced.tid = 0;
	if (!thread.tid || sched_getcpu() != prober->rings->cpu ||
	    !was_stopped_in_place(prober, &thread, waited_ns) ||
	    !probe_thread(prober, &thread, now))
		return false;
	*notice = (struct queued_event){
		.role = ROLE_PROBE, .sampled_at = thread.time, .event = thread};
	notice->event.time = clock_now();
	notice->event.is_our_doing = waited_ns < longest_prompt_wait_ns;
	notice->event.cpu = prober->rings->cpu;
	return true;
}
