#include "sampling/run_totals.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "os/run_facts.h"

struct error *run_totals_begin(struct profile *profile, const struct record_options *options)
{
	struct profile_run run = {.start_time = clock_now(),
				  .start_unix_ns = clock_read(CLOCK_REALTIME),
				  .flags = options->wall ? PROFILE_RUN_WALL : 0};
	struct profile_event event = {.unit = PROFILE_UNIT_NANOSECONDS};
	struct utsname system = {0};
	uname(&system);
	SCOPED(buffer_fini) struct buffer line = {0};
	const char *command = run_facts_command(options->command, &options->pids, &line);
	TRY(command ? profile_intern_string(profile, command, &run.command) : error_no_memory());
	TRY(profile_intern_string(profile, "sonde " SONDE_VERSION, &run.recorder));
	TRY(profile_intern_string(profile, system.machine, &run.arch));
	TRY(profile_intern_string(profile, "cpu-clock", &event.name));
	return vec_push(&profile->runs, run) && vec_push(&profile->events, event)
		       ? NULL
		       : error_no_memory();
}

static uint64_t sampled_ns(const struct profile *profile)
{
	uint64_t sum = 0;
	vec_each(total, &profile->totals)
		sum += total->activity.event || total->activity.state == PROFILE_STATE_BLOCKED
			       ? 0
			       : total->weight;
	return sum;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* A thread's clock stops, on average, half a period short of its next sample. */
static struct error *note_short_lives(struct profile *profile, struct recorder *recorder,
				      uint64_t cpu_ns, uint64_t missing_ns)
{
	uint64_t left_over_ns =
		MIN(profile->threads.count * profile->events.items[0].period / 2, missing_ns);
	if (profile->threads.count < 20 || left_over_ns < cpu_ns / 20)
		return NULL;
	return recorder_note(
		recorder, "short-lives", "raise the rate with -F",
		"about %.2f s went unsampled as %u short-lived threads ended between two samples",
		(double)left_over_ns / NS_PER_SECOND, profile->threads.count);
}

static struct error *note_shortfall(struct recorder *recorder, uint64_t cpu_ns, uint64_t missing_ns)
{
	if (missing_ns < cpu_ns / 10 + 20 * NS_PER_MS)
		return NULL;
	return recorder_note(recorder, "time-missed", "",
			     "%.0f%% of the CPU time is in no sample, so shares may be off",
			     100.0 * (double)missing_ns / (double)cpu_ns);
}

/* An event that was sampled by frequency has had many periods. */
static void settle_periods(struct profile *profile)
{
	struct {
		uint64_t samples, weight;
	} sums[EVENT_LIST_MAX] = {0};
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
	uint64_t counted_ns = time.counted_ns;
	struct profile_run *run = &profile->runs.items[0];
	run->flags |= PROFILE_RUN_CPU_TIME;
	if (launch->has_ended)
		run_facts_store_ending(run, launch);
	settle_periods(profile);
	// Only a clock's samples can be set against time.
	if (profile->events.items[0].unit != PROFILE_UNIT_NANOSECONDS) {
		run->flags &= ~PROFILE_RUN_CPU_TIME;
		return NULL;
	}
	uint64_t cpu_ns = run->user_ns + run->system_ns;
	uint64_t dropped_ns =
		(run->lost_samples + run->throttled_samples) * profile->events.items[0].period;
	uint64_t explained_ns = sampled_ns(profile) + dropped_ns + time.skipped_ns;

	// wait4 leaves out children for which nobody waited.
	bool misses_children = profile->processes.count > 1 && counted_ns > cpu_ns + cpu_ns / 10;
	if (is_whole && !misses_children) {
		// The count misses the kernel's work as processes begin and end, and it runs on
		// while a hypervisor has taken the CPU away.
		run->unsampled_system_ns =
			excess(MIN(counted_ns + run->system_ns, cpu_ns), explained_ns);
	} else {
		cpu_ns = counted_ns;
		run->system_ns = run->unsampled_system_ns = excess(cpu_ns, explained_ns);
		run->user_ns = cpu_ns - run->system_ns;
	}
	// Polling misses time in user code too, and so does a timer that a hypervisor holds back.
	// The margin is for the kernel's own split of the time, which it only samples at its ticks,
	// and for threads that end within a period.
	uint64_t last_periods_ns = profile->threads.count * profile->events.items[0].period;
	uint64_t margin_ns =
		time.is_polled ? cpu_ns / 20 : cpu_ns / 4 + 20 * NS_PER_MS + last_periods_ns;
	if (is_whole)
		run->unsampled_system_ns =
			MIN(run->unsampled_system_ns, run->system_ns + margin_ns);
	TRY(note_shortfall(
		recorder, cpu_ns,
		excess(cpu_ns + time.skipped_ns, explained_ns + run->unsampled_system_ns)));
	return note_short_lives(profile, recorder, cpu_ns, excess(cpu_ns, explained_ns));
}
