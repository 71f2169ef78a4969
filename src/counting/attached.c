#include "counting/attached.h"

#include <errno.h>

#include "base/clock.h"
#include "counting/live_usage.h"
#include "counting/totals.h"
#include "os/job/process_job.h"
#include "os/process_access.h"

enum { ATTEMPTS = 5 };

struct attached_thread {
	struct profile_thread row;
	struct counters *counters;
};

struct attached {
	const struct count_options *options;
	struct profile *profile;
	VEC(struct live_usage) processes; // as in the profile
	VEC(struct attached_thread) threads;
};

static void drop_threads_from(struct attached *attached, uint32_t first)
{
	while (attached->threads.count > first)
		counters_free(attached->threads.items[--attached->threads.count].counters);
}

void attached_free(struct attached *attached)
{
	if (!attached)
		return;
	drop_threads_from(attached, 0);
	vec_fini(&attached->threads);
	vec_each(process, &attached->processes)
		live_usage_fini(process);
	vec_fini(&attached->processes);
	free(attached);
}

static struct error *attach_thread(struct attached *attached, uint32_t pid, uint32_t tid)
{
	struct attached_thread thread = {
		.row = {.process = attached->processes.count - 1, .tid = tid}};
	// First, so that a descriptor is still to be had when the counters have taken all others.
	AUTO(close) int fd = procfs_open_thread(pid, tid, "stat");
	AUTO(counters_free) struct counters *counters = NULL;
	TRY(counters_open(attached->options->events, COUNT_THREAD_TREE, tid, &counters));
	struct procfs_stat stat;
	// Its refusal to be counted says nothing of the others.
	if (!procfs_read_stat(fd, &stat) || procfs_state_has_ended(stat.state))
		return NULL;
	TRY(profile_intern_string(attached->profile, stat.name, &thread.row.name));
	if (!vec_push(&attached->threads, thread))
		return error_no_memory();
	vec_last(&attached->threads)->counters = TAKE(counters);
	return NULL;
}

/* A thread that starts meanwhile may or may not have inherited counters, so we begin again. */
static struct error *attach_threads(struct attached *attached, uint32_t pid)
{
	uint32_t first = attached->threads.count;
	for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
		drop_threads_from(attached, first);
		SCOPED(vec_fini) pid_list before = {0};
		SCOPED(vec_fini) pid_list after = {0};
		if (!procfs_list_threads(pid, &before))
			return error_no_memory();
		vec_each(tid, &before)
			TRY(attach_thread(attached, pid, *tid));
		if (!procfs_list_threads(pid, &after))
			return error_no_memory();
		// Threads are listed in the order of their birth.
		if (!before.count || !after.count || *vec_last(&before) == *vec_last(&after))
			return NULL;
	}
	return count_rows_add_note(attached->profile, "threads-missed",
				   "process %u kept starting threads while we attached, "
				   "and some may not be counted",
				   pid);
}

static struct error *attach_process(struct attached *attached, uint32_t pid)
{
	vec_each(known, &attached->processes)
		if (known->pid == pid)
			return NULL;
	TRY(process_access_check_exists(pid));
	struct procfs_stat stat = {0};
	procfs_stat_of(pid, &stat);

	struct profile *profile = attached->profile;
	if (attached->processes.count)
		TRY(count_rows_add_process(profile, 0, pid, clock_now()));
	struct launcher_job job;
	vec_last(&profile->processes)->rank =
		process_job_find(pid, &job) == PROCESS_IN_JOB ? job.rank : NO_INDEX;
	vec_last(&profile->processes)->parent_pid = stat.parent_pid;
	TRY(profile_intern_string(profile, stat.name, &vec_last(&profile->processes)->name));
	if (!vec_push(&attached->processes, (struct live_usage){.pid = pid}))
		return error_no_memory();
	TRY(attach_threads(attached, pid));
	return live_usage_look(vec_last(&attached->processes));
}

struct error *attached_new(const struct count_options *options, struct profile *profile,
			   struct attached **out)
{
	AUTO(attached_free) struct attached *attached = calloc(1, sizeof(*attached));
	if (!attached)
		return error_no_memory();
	*attached = (struct attached){.options = options, .profile = profile};
	vec_each(pid, &options->pids)
		TRY(attach_process(attached, *pid));
	if (!attached->threads.count)
		return error_new(ERROR_NOT_FOUND, "the process ended before it could be counted");
	TRY(count_rows_add_events(profile, options->events, attached->threads.items[0].counters));
	*out = TAKE(attached);
	return NULL;
}

struct error *attached_look(struct attached *attached, bool *any_lives)
{
	*any_lives = false;
	vec_each(process, &attached->processes) {
		TRY(live_usage_look(process));
		*any_lives |= !process->has_ended;
	}
	return NULL;
}

static uint32_t count_unavailable(const struct attached *attached, const struct counters *counters)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < attached->options->events->events.count; i++)
		count += counters_unavailable(counters, i) != NULL;
	return count;
}

static struct error *store_thread(struct attached *attached, const struct attached_thread *thread,
				  struct reading *totals)
{
	struct profile *profile = attached->profile;
	struct reading readings[EVENT_LIST_MAX];
	if (!counters_read(thread->counters, readings))
		return error_system(errno, "reading the counters");
	if (!vec_push(&profile->threads, thread->row))
		return error_no_memory();
	for (uint32_t i = 0; i < attached->options->events->events.count; i++) {
		reading_add_between(&totals[i], (struct reading){0}, readings[i]);
		TRY(count_rows_add(profile, profile->threads.count - 1, i, readings[i],
				   counters_unavailable(thread->counters, i)));
	}
	return NULL;
}

struct error *attached_store(struct attached *attached)
{
	struct profile *profile = attached->profile;
	uint64_t usage[USAGE_KINDS] = {clock_now() - vec_last(&profile->runs)->start_time};
	vec_each(process, &attached->processes)
		live_usage_add(process, usage);
	struct reading totals[EVENT_LIST_MAX] = {0};
	// A total must not leave out a thread that was refused, as when descriptors ran out.
	const struct counters *poorest = attached->threads.items[0].counters;
	vec_each(thread, &attached->threads) {
		TRY(store_thread(attached, thread, totals));
		if (count_unavailable(attached, thread->counters) >
		    count_unavailable(attached, poorest))
			poorest = thread->counters;
	}
	return totals_store(profile, attached->options->events, poorest, totals, usage);
}
