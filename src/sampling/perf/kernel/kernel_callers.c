#include "sampling/perf/kernel/kernel_callers.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/containers/hash.h"
#include "os/blocked_thread.h"
#include "sampling/perf/kernel/site_search.h"

enum {
	CALLER_FRAMES = 3, // that tell the calls of a shared site apart
	AMBIGUOUS = NO_INDEX - 1,
};

static const double memory_ns = 250 * NS_PER_MS, least_call_ns = 4 * NS_PER_MS;

// Shares of a CPU's time that are in system calls.
static const double begins_above = 0.04, ends_below = 0.02, full_pace_at = 0.4;

static const double least_search_share = 0.12, most_search_share = 0.5;

/* Little can be measured before the sites have been found. So while most of the time is
 * unexplained, probes come faster, on an allowance of CPU time that grows back slowly. */
static const uint64_t usual_interval_ns = 5 * NS_PER_MS, hurried_interval_ns = NS_PER_MS;
static const double most_hurried_ns = 100 * NS_PER_MS, hurried_share = 0.01;

void kernel_callers_fini(struct kernel_callers *callers)
{
	vec_fini(&callers->loads);
	id_map_fini(&callers->numbers);
}

static struct cpu_load *load_of(struct kernel_callers *callers, uint32_t cpu)
{
	return vec_resize(&callers->loads, MAX(callers->loads.count, cpu + 1))
		       ? &callers->loads.items[cpu]
		       : NULL;
}

struct error *kernel_callers_count(struct kernel_callers *callers, const struct raw_event *event)
{
	const struct raw_sample *sample = &event->sample;
	if (sample->cpu == NO_INDEX || profile_state_is_wait(sample->state))
		return NULL;
	struct cpu_load *load = load_of(callers, sample->cpu);
	if (!load)
		return error_no_memory();
	double weight =
		(double)sample->weight * (sample->weight_kind == RAW_WEIGHT_EXCESS ? -1 : 1);
	load->running_ns += weight;
	callers->hurried_ns =
		fmax(callers->hurried_ns + weight * (load->is_hurried - hurried_share), 0);
	load->kernel_ns += sample->state == PROFILE_STATE_KERNEL ? weight : 0;
	const struct address_space *space = recorder_address_space(callers->recorder, event->pid);
	struct call_sites *sites = perf_stream_call_sites(callers->stream);
	if (!space)
		return NULL;
	if (sample->state == PROFILE_STATE_RUNNING)
		return call_sites_add_used(sites, space, syscall_site_latest(&sample->registers));
	return load->kernel_ns - load->fault_ns > least_call_ns / 2
		       ? call_sites_add_program(sites, space)
		       : NULL;
}

/* The same for a site's instruction and the one after it. */
static uint64_t key_of_call(const struct unwind_stack *stack, const struct address_space *space,
			    uint64_t site_addr, size_t depth)
{
	uint64_t key = depth;
	for (size_t i = 0; i < MIN(depth, stack->count); i++) {
		uint64_t runtime_addr = i ? stack->frames[i].runtime_addr : site_addr;
		const struct mapping *mapping = address_space_find(space, runtime_addr);
		if (mapping)
			key = hash_u64(key + mapping->module_id) + runtime_addr - mapping->bias;
	}
	return key;
}

/* A register has a call's number only before the call. So for a site that does not show it, the
 * number is learnt from the hits there. */
static struct error *learn_number(struct kernel_callers *callers, const struct raw_sample *sample,
				  const struct address_space *space)
{
	uint32_t number = (uint32_t)syscall_site_number(&sample->registers);
	for (size_t depth = 1; depth <= 1 + CALLER_FRAMES; depth++) {
		uint64_t key =
			key_of_call(sample->stack, space, sample->registers.value[ARCH_PC], depth);
		uint32_t known = id_map_get(&callers->numbers, key);
		if (!id_map_set(&callers->numbers, key,
				known == NO_INDEX || known == number ? number : AMBIGUOUS))
			return error_no_memory();
	}
	return NULL;
}

/* NULL if it is not known. */
static const char *name_call(struct kernel_callers *callers, const struct raw_sample *sample,
			     const struct address_space *space)
{
	uint64_t site_addr = syscall_site_latest(&sample->registers);
	struct syscall_site site = {.number = -1};
	site_search_at(address_space_find(space, site_addr), site_addr, &site);
	long in_register = syscall_site_last_number(&sample->registers);
	uint32_t number = in_register < 0 ? site.number : in_register;
	if (in_register < 0 && !site.is_certain) {
		uint32_t of_site = id_map_get(&callers->numbers,
					      key_of_call(sample->stack, space, site_addr, 1));
		uint32_t of_caller =
			id_map_get(&callers->numbers,
				   key_of_call(sample->stack, space, site_addr, 1 + CALLER_FRAMES));
		// Another caller's number counts only if the code before the site agrees.
		bool is_confirmed =
			of_site == number || (of_site == NO_INDEX && syscall_name(number));
		number = of_caller != NO_INDEX ? of_caller : is_confirmed ? number : NO_INDEX;
	}
	if (number >= AMBIGUOUS)
		return NULL;
	snprintf(callers->numbered_call, sizeof(callers->numbered_call), "syscall_%u", number);
	return syscall_name(number) ?: callers->numbered_call;
}

struct error *kernel_callers_estimate(struct kernel_callers *callers, struct queued_event *queued)
{
	struct raw_event *event = &queued->event;
	struct raw_sample *sample = &event->sample;
	const struct address_space *space = recorder_address_space(callers->recorder, event->pid);
	struct cpu_load *load = load_of(callers, sample->cpu);
	if (!load)
		return error_no_memory();
	sample->state = PROFILE_STATE_SYSTEM;
	sample->weight_kind = RAW_WEIGHT_ESTIMATED;
	uint64_t cpu_ns = cpu_time_of(callers->time, event->tid, event->time);
	if (!space || queued->role == ROLE_FAULT_START) {
		fault_time_start(&callers->faults, event, cpu_ns);
		sample->weight = 0;
	} else if (queued->role == ROLE_FAULT_END) {
		sample->weight = fault_time_end(&callers->faults, event, cpu_ns);
		sample->syscall = PROFILE_PAGE_FAULT;
		load->fault_ns += (double)sample->weight;
	} else if (sample->weight) {
		sample->syscall = name_call(callers, sample, space);
		sample->weight = probe_survival_weigh(&callers->survival, event);
		load->call_ns += (double)sample->weight;
	} else {
		uint64_t pc = sample->registers.value[ARCH_PC];
		struct syscall_site site;
		if (site_search_at(address_space_find(space, pc), pc, &site) && !site.is_certain)
			return learn_number(callers, sample, space);
	}
	return NULL;
}

static uint64_t choose_interval(const struct cpu_load *load)
{
	double call_ns = load->kernel_ns - load->fault_ns, share = call_ns / load->running_ns;
	if (load->interval_ns ? call_ns < least_call_ns / 4 || share < ends_below
			      : call_ns < least_call_ns || share < begins_above)
		return 0;
	uint64_t interval_ns = load->is_hurried ? hurried_interval_ns : usual_interval_ns;
	return (uint64_t)((double)interval_ns * sqrt(fmax(full_pace_at / share, 1)));
}

void kernel_callers_take_switch(struct kernel_callers *callers, const struct queued_event *queued)
{
	const struct raw_event *event = &queued->event;
	if (!callers->is_probing)
		return;
	probe_survival_take(&callers->survival, queued);
	if (event->change == RAW_SWITCH_BLOCKED)
		callers->sleeper = (struct task_id){event->pid, event->tid};
}

/* The call in which a thread sleeps needs no search. */
static struct error *look_at_sleeper(struct kernel_callers *callers)
{
	struct task_id id = callers->sleeper;
	const struct address_space *space = recorder_address_space(callers->recorder, id.pid);
	callers->sleeper.pid = 0;
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(id.pid, id.tid, "syscall");
	struct stopped_thread thread;
	if (!space || !blocked_thread_read(&file, &thread))
		return NULL;
	return call_sites_add_used(perf_stream_call_sites(callers->stream), space,
				   thread.registers.value[ARCH_PC] - HOST_SYSCALL_SIZE);
}

static struct error *note_refusal(struct recorder *recorder, int refusal)
{
	const char *why = "hardware breakpoints are refused here";
	if (refusal == PROBE_LEFT_TO_DEBUGGER)
		why = "the hardware breakpoints are left to the program's debugger";
	else if (refusal == PROBE_WOULD_SLOW_SWITCHES)
		why = "threads took turns on a CPU so fast that breakpoints would have slowed them";
	else if (refusal == ENOSPC)
		why = "the hardware breakpoints are taken";
	return recorder_note(recorder, "calls-unknown",
			     "root, or kernel.perf_event_paranoid at 1, needs none",
			     "some system calls have no caller, since %s", why);
}

struct error *kernel_callers_judge(struct kernel_callers *callers, uint64_t now, bool must_stop)
{
	double kept = must_stop ? 0 : exp(-(double)(now - callers->judged_at) / memory_ns);
	callers->judged_at = now;
	callers->is_probing = false;
	vec_each(load, &callers->loads) {
		bool was_probed = load->interval_ns;
		double unexplained = 1 - load->call_ns / fmax(load->kernel_ns - load->fault_ns, 1);
		load->is_hurried =
			unexplained > most_search_share && callers->hurried_ns < most_hurried_ns;
		load->interval_ns = must_stop ? 0 : choose_interval(load);
		load->is_hurried &= load->interval_ns > 0;
		callers->is_probing |= load->interval_ns > 0;
		struct probe_pace pace = {
			.interval_ns = load->interval_ns,
			.search_share =
				fmin(fmax(unexplained, least_search_share), most_search_share),
			.switch_ns = cpu_time_of_a_switch(callers->time),
		};
		int cpu = (int)(load - callers->loads.items);
		int refusal = was_probed || pace.interval_ns
				      ? perf_stream_probe(callers->stream, cpu, pace)
				      : 0;
		if (refusal)
			TRY(note_refusal(callers->recorder, refusal));
		load->running_ns *= kept;
		load->kernel_ns *= kept;
		load->fault_ns *= kept;
		load->call_ns *= kept;
	}
	return look_at_sleeper(callers);
}
