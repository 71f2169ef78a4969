#include "sampling/run_totals.h"

#include <math.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/containers/hash.h"
#include "os/run_facts.h"
#include "sampling/memory/first_touch.h"

static const char *describe_subject(const struct record_options *options, struct buffer *line)
{
	if (options->is_whole_system) {
		buffer_put_text(line, options->cgroup ? "the cgroup " : "the whole system");
		buffer_put_text(line, options->cgroup ?: "");
		buffer_put_text(line, options->command ? ", during " : "");
	}
	return run_facts_command(options->command, &options->pids, line);
}

struct error *run_totals_begin(struct profile *profile, const struct record_options *options)
{
	struct profile_run run = {.start_time = clock_now(),
				  .start_unix_ns = clock_read(CLOCK_REALTIME),
				  .flags = PROFILE_RUN_ALL_TIME |
					   (options->wall ? PROFILE_RUN_WALL : 0)};
	if (options->rotate_ns)
		run.rotation_id =
			hash_pair(hash_pair(run.start_unix_ns, run.start_time), getpid()) | 1;
	struct profile_event event = {.unit = PROFILE_UNIT_NANOSECONDS};
	struct utsname system = {0};
	uname(&system);
	SCOPED(buffer_fini) struct buffer line = {0};
	const char *command = describe_subject(options, &line);
	TRY(command ? profile_intern_string(profile, command, &run.command) : error_no_memory());
	TRY(profile_intern_string(profile, "sonde " SONDE_VERSION, &run.recorder));
	TRY(profile_intern_string(profile, system.machine, &run.arch));
	TRY(profile_intern_string(profile, "cpu-clock", &event.name));
	return vec_push(&profile->runs, run) && vec_push(&profile->events, event)
		       ? NULL
		       : error_no_memory();
}

static struct error *copy_string(struct profile *into, const struct profile *from,
				 profile_string *string)
{
	return profile_intern_string(into, profile_text(from, *string), string);
}

struct error *run_totals_continue(struct profile *next, const struct profile *last,
				  uint32_t note_count)
{
	const struct profile_run *old = &last->runs.items[0];
	uint64_t start_time = old->start_time + old->duration_ns;
	struct profile_run run = {
		.start_time = start_time,
		.start_unix_ns = clock_read(CLOCK_REALTIME) - (clock_now() - start_time),
		.flags = old->flags & (PROFILE_RUN_ALL_TIME | PROFILE_RUN_WALL),
		.command = old->command,
		.sampler = old->sampler,
		.recorder = old->recorder,
		.arch = old->arch,
		.job = old->job,
		.job_size = old->job_size,
		.rotation_id = old->rotation_id,
	};
	profile_string *texts[] = {&run.command, &run.sampler, &run.recorder, &run.arch, &run.job};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(copy_string(next, last, texts[i]));
	vec_each(event, &last->events) {
		if (!vec_push(&next->events, *event))
			return error_no_memory();
		TRY(copy_string(next, last, &vec_last(&next->events)->name));
		TRY(copy_string(next, last, &vec_last(&next->events)->domain));
	}
	if (!vec_push(&next->runs, run))
		return error_no_memory();
	for (uint32_t i = 0; i < note_count; i++) {
		const struct profile_note *note = &last->notes.items[i];
		TRY(profile_add_note(next, 0, profile_text(last, note->reason),
				     profile_text(last, note->text),
				     profile_text(last, note->advice)));
	}
	return NULL;
}

/* The CPU time in the profile. */
struct recorded_time {
	uint64_t user_ns, system_ns, not_sampled_ns;
	uint64_t unknown_caller_ns; // a part of system_ns
};

static bool is_in_kernel(const struct profile *profile, const struct profile_activity *activity)
{
	struct profile_stack stack = profile->stacks.items[activity->stack];
	if (activity->state != PROFILE_STATE_RUNNING || stack.parent == NO_INDEX)
		return activity->state != PROFILE_STATE_RUNNING;
	return profile->modules.items[profile->frames.items[stack.frame].module].kind ==
	       PROFILE_MODULE_KERNEL;
}

static struct recorded_time sum_time(const struct profile *profile)
{
	struct recorded_time sums = {0};
	vec_each(total, &profile->totals) {
		const struct profile_activity *activity = &total->activity;
		if (activity->event || profile_state_is_wait(activity->state))
			continue;
		if (activity->state == PROFILE_STATE_NOT_SAMPLED)
			sums.not_sampled_ns += total->weight;
		else
			*(is_in_kernel(profile, activity) ? &sums.system_ns : &sums.user_ns) +=
				total->weight;
		sums.unknown_caller_ns +=
			activity->state == PROFILE_STATE_KERNEL ? total->weight : 0;
	}
	return sums;
}

typedef VEC(uint32_t) thread_list;

/* Where only a part of the run was recorded, a thread without samples may lie outside it. */
static struct error *list_recorded_threads(const struct profile *profile, bool is_whole,
					   thread_list *out)
{
	if (!vec_resize(out, profile->threads.count))
		return error_no_memory();
	vec_each(total, &profile->totals)
		out->items[total->activity.thread] = true;
	out->count = 0;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		if (is_whole || out->items[thread])
			out->items[out->count++] = thread;
	return NULL;
}

/* No event follows a task to its very end, where it frees its memory. So what the samplers have not
 * seen is shared among the ends of the threads. */
static struct error *add_unseen_time(const struct profile *profile, struct recorder *recorder,
				     const thread_list *threads, enum profile_state state,
				     uint64_t left_ns)
{
	uint64_t now = clock_now(), period_ns = profile->events.items[0].period;
	uint32_t count = threads->count;
	uint32_t parts = MIN(count, howmany(left_ns, period_ns));
	for (uint32_t part = 0; part < parts; part++) {
		uint32_t thread = threads->items[count - 1 - (uint64_t)part * count / parts];
		uint64_t weight = left_ns / (parts - part);
		left_ns -= weight;
		TRY(recorder_add_time(recorder, thread,
				      profile->threads.items[thread].end_time ?: now, state,
				      weight));
	}
	return NULL;
}

/* The kernel only samples its own split of the time, at ticks that are up to 10 ms apart. */
static struct error *check_split(const struct profile_run *run, struct recorded_time sums,
				 struct recorder *recorder)
{
	double cpu_ns = (double)(run->user_ns + run->system_ns);
	uint64_t margin_ns = (uint64_t)(cpu_ns / 10 + 2 * sqrt(cpu_ns * 10 * NS_PER_MS));
	bool is_user = sums.user_ns > run->user_ns + margin_ns;
	if (!is_user && sums.system_ns <= run->system_ns + margin_ns)
		return NULL;
	return recorder_note(recorder, "time-mismatch",
			     "a virtual machine that loses its CPUs can cause that",
			     "the rows hold %.2f s of %s time, but the kernel counted %.2f s",
			     (double)(is_user ? sums.user_ns : sums.system_ns) / NS_PER_SECOND,
			     is_user ? "user" : "system",
			     (double)(is_user ? run->user_ns : run->system_ns) / NS_PER_SECOND);
}

/* An event that was sampled by frequency has had many periods. */
static void settle_periods(struct profile *profile)
{
	struct {
		uint64_t samples, weight;
	} sums[EVENT_LIST_MAX + FIRST_TOUCH_EVENTS] = {0};
	vec_each(total, &profile->totals) {
		sums[total->activity.event].samples += total->samples;
		sums[total->activity.event].weight += total->weight;
	}
	for (uint32_t i = 0; i < profile->events.count; i++)
		if (profile->events.items[i].unit != PROFILE_UNIT_NANOSECONDS && sums[i].samples)
			profile->events.items[i].period = MAX(sums[i].weight / sums[i].samples, 1);
}

struct error *run_totals_finish(struct profile *profile, struct recorder *recorder,
				const struct launch *launch, struct sampled_time time,
				bool is_whole)
{
	struct profile_run *run = &profile->runs.items[0];
	if (launch->has_ended)
		run_facts_store_ending(run, launch);
	settle_periods(profile);
	// Only a clock's samples can be set against time.
	if (profile->events.items[0].unit != PROFILE_UNIT_NANOSECONDS || time.is_uncounted)
		return NULL;
	run->flags |= PROFILE_RUN_CPU_TIME;
	struct recorded_time sums = sum_time(profile);
	uint64_t recorded_ns = sums.user_ns + sums.system_ns + sums.not_sampled_ns;
	uint64_t cpu_ns = run->user_ns + run->system_ns;
	// wait4 leaves out children for which nobody waited.
	bool misses_children =
		profile->processes.count > 1 && time.counted_ns > cpu_ns + cpu_ns / 10;
	if (!is_whole || misses_children) {
		run->flags |= PROFILE_RUN_OWN_SPLIT;
		cpu_ns = MAX(time.counted_ns, recorded_ns);
		run->system_ns = time.is_all_wanted ? sums.system_ns : cpu_ns - sums.user_ns;
		run->user_ns = cpu_ns - run->system_ns;
	}
	uint64_t unseen_ns = clock_excess(cpu_ns, recorded_ns);
	uint64_t kernel_ns = MIN(unseen_ns, clock_excess(run->system_ns, sums.system_ns));
	run->unsampled_system_ns = sums.unknown_caller_ns + kernel_ns;
	if (!time.is_all_wanted)
		return NULL;
	// The kernel's count of lost records includes those of switches.
	uint64_t missed_ns = sums.not_sampled_ns + unseen_ns - kernel_ns;
	if (profile->events.count == 1 || profile->events.items[1].unit == PROFILE_UNIT_BYTES)
		run->lost_samples =
			MIN(run->lost_samples, howmany(missed_ns, profile->events.items[0].period));
	SCOPED(vec_fini) thread_list threads = {0};
	TRY(list_recorded_threads(profile, is_whole, &threads));
	TRY(add_unseen_time(profile, recorder, &threads, PROFILE_STATE_KERNEL, kernel_ns));
	TRY(add_unseen_time(profile, recorder, &threads, PROFILE_STATE_NOT_SAMPLED,
			    unseen_ns - kernel_ns));
	return check_split(run, sums, recorder);
}
