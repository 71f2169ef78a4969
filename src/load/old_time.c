#include "load/old_time.h"

/* A run's only thread, or a new row that stands for all of them; NO_INDEX if it has none. */
static struct error *choose_threads(struct profile *profile, uint32_t *of_run)
{
	uint32_t count = profile->threads.count;
	struct profile_thread unknown = {0};
	TRY(profile_intern_string(profile, "[thread unknown]", &unknown.name));
	for (uint32_t thread = 0; thread < count; thread++) {
		uint32_t process = profile->threads.items[thread].process;
		uint32_t *chosen = &of_run[profile->processes.items[process].run];
		if (*chosen == NO_INDEX) {
			*chosen = thread;
		} else if (*chosen < count) {
			unknown.process = profile->threads.items[*chosen].process;
			*chosen = profile->threads.count;
			if (!vec_push(&profile->threads, unknown))
				return error_no_memory();
		}
	}
	return NULL;
}

static bool has_old_time(const struct profile_run *run)
{
	return !(run->flags & PROFILE_RUN_ALL_TIME) && run->unsampled_system_ns;
}

struct error *old_time_convert(struct profile *profile, sample_list *out)
{
	bool has_any = false;
	vec_each(run, &profile->runs)
		has_any |= has_old_time(run);
	if (!has_any || !profile->events.count ||
	    profile->events.items[0].unit != PROFILE_UNIT_NANOSECONDS)
		return NULL;
	AUTO(free) uint32_t *threads = malloc(profile->runs.count * sizeof(*threads));
	if (!threads)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->runs.count; i++)
		threads[i] = has_old_time(&profile->runs.items[i]) ? NO_INDEX : NO_INDEX - 1;
	TRY(choose_threads(profile, threads));
	vec_each(run, &profile->runs) {
		struct profile_sample sample = {.activity.thread =
							threads[run - profile->runs.items],
						.time = run->start_time + run->duration_ns,
						.cpu = NO_INDEX};
		if (sample.activity.thread >= profile->threads.count)
			continue;
		TRY(profile_intern_root(profile, STACK_COMPLETE, &sample.activity.stack));
		run->flags |= PROFILE_RUN_ALL_TIME;
		// It could call user time that it had missed system time.
		uint64_t missed_ns =
			run->unsampled_system_ns - MIN(run->unsampled_system_ns, run->system_ns);
		run->unsampled_system_ns -= missed_ns;
		sample.activity.state = PROFILE_STATE_KERNEL;
		sample.weight = run->unsampled_system_ns;
		if (sample.weight && !vec_push(out, sample))
			return error_no_memory();
		sample.activity.state = PROFILE_STATE_NOT_SAMPLED;
		sample.weight = missed_ns;
		if (sample.weight && !vec_push(out, sample))
			return error_no_memory();
	}
	return NULL;
}
