#include "sampling/sample_filter.h"

#include "base/number_list.h"
#include "events/mark.h"
#include "os/job/process_job.h"

static struct profile *profile_of(const struct screen *screen)
{
	return recorder_tasks(screen->recorder)->profile;
}

/* NO_INDEX if there is no such process. */
static uint32_t row_of(const struct screen *screen, uint32_t pid)
{
	const struct task_process *process =
		id_table_get(&recorder_tasks(screen->recorder)->processes, pid);
	return process ? process->row : NO_INDEX;
}

/* A wait covers the time up to its sample, and is cut at the last pause or resume. */
static bool obeys_wish(const struct screen *screen, const struct screened_process *process,
		       struct profile_sample *sample)
{
	if (process->wish == WISH_NONE)
		return !screen->awaits_wishes;
	bool is_wait = sample->activity.state == PROFILE_STATE_BLOCKED;
	uint64_t begin = sample->time - MIN(is_wait ? sample->weight : 1, sample->time);
	uint64_t end = sample->time;
	if (process->wish == WISH_PAUSE)
		end = MIN(end, process->wished_at);
	else
		begin = MAX(begin, process->wished_at);
	if (is_wait && begin < end) {
		sample->time = end;
		sample->weight = end - begin;
	}
	return begin < end;
}

static bool keeps(void *context, struct profile_sample *sample)
{
	struct screen *screen = context;
	const struct profile *profile = profile_of(screen);
	uint32_t row = profile->threads.items[sample->activity.thread].process;
	uint32_t rank = profile->processes.items[row].rank;
	const char *ranks = screen->options->ranks;
	bool kept = (!ranks || rank == NO_INDEX || number_list_has(ranks, rank)) &&
		    (row >= screen->processes.count ||
		     obeys_wish(screen, &screen->processes.items[row], sample));
	if (!kept && !sample->activity.event && sample->activity.state != PROFILE_STATE_BLOCKED &&
	    profile->events.items[0].unit == PROFILE_UNIT_NANOSECONDS)
		screen->dropped_ns += sample->weight;
	return kept;
}

static struct error *adopt_job(struct profile *profile, const struct launcher_job *job)
{
	struct profile_run *run = &profile->runs.items[0];
	if (run->job || run->job_size)
		return NULL;
	run->job_size = job->size;
	return profile_intern_string(profile, job->id, &run->job);
}

struct error *screen_init(struct screen *screen, struct recorder *recorder,
			  const struct record_options *options)
{
	*screen = (struct screen){recorder, options};
	recorder_set_gate(recorder, keeps, screen);
	struct profile *profile = profile_of(screen);
	if (options->job)
		TRY(adopt_job(profile, options->job));
	if (!options->ranks)
		return NULL;
	struct profile_fact fact = {0};
	TRY(profile_intern_string(profile, FACT_RECORDED_RANKS, &fact.key));
	TRY(profile_intern_string(profile, options->ranks, &fact.value));
	return vec_push(&profile->facts, fact) ? NULL : error_no_memory();
}

void screen_fini(struct screen *screen)
{
	vec_fini(&screen->processes);
}

/* Gives the processes that have appeared the state of `elder`, which may be NO_INDEX. */
static struct error *add_processes(struct screen *screen, uint32_t elder)
{
	struct profile *profile = profile_of(screen);
	const struct launcher_job *own = screen->options->job;
	for (uint32_t row; (row = screen->processes.count) < profile->processes.count;) {
		bool is_heir = elder < row;
		if (!vec_push(&screen->processes, is_heir ? screen->processes.items[elder]
							  : (struct screened_process){0}))
			return error_no_memory();
		if (is_heir || own)
			profile->processes.items[row].rank =
				is_heir ? profile->processes.items[elder].rank : own->rank;
	}
	return NULL;
}

/* An exec is reported before the new environment is in place, so it may take a later event. */
struct error *screen_place(struct screen *screen, uint32_t pid)
{
	TRY(add_processes(screen, NO_INDEX));
	uint32_t row = row_of(screen, pid);
	if (row == NO_INDEX || screen->processes.items[row].is_placed)
		return NULL;
	struct launcher_job job;
	enum process_place place = process_job_find(pid, &job);
	screen->processes.items[row].is_placed =
		place != PROCESS_PLACE_UNKNOWN || !procfs_is_alive(pid);
	if (place != PROCESS_IN_JOB)
		return NULL;
	profile_of(screen)->processes.items[row].rank = job.rank;
	return adopt_job(profile_of(screen), &job);
}

static struct error *take_mark(struct screen *screen, const struct raw_event *event,
			       enum profile_mark_kind kind, struct bytes name)
{
	struct profile *profile = profile_of(screen);
	struct task_thread *thread;
	TRY(tasks_get(recorder_tasks(screen->recorder), event, &thread));
	TRY(add_processes(screen, NO_INDEX));
	struct screened_process *process = &screen->processes.items[thread->process->row];
	enum screen_wish wish = kind == PROFILE_MARK_PAUSE ? WISH_PAUSE : WISH_RESUME;
	if (kind >= PROFILE_MARK_PAUSE && wish != process->wish) {
		process->wish = wish;
		process->wished_at = event->time;
	}
	screen->has_resumed |= kind == PROFILE_MARK_RESUME;
	struct profile_mark mark = {event->time, thread->row, kind};
	TRY(profile_intern_bytes(profile, (const char *)name.data, name.size, &mark.name));
	return vec_push(&profile->marks, mark) ? NULL : error_no_memory();
}

struct error *screen_take(struct screen *screen, const struct raw_event *event)
{
	enum profile_mark_kind kind;
	struct bytes name;
	if (event->kind == RAW_MAP && mark_parse(event->map.path, &kind, &name))
		return take_mark(screen, event, kind, name);
	TRY(add_processes(screen, NO_INDEX));
	uint32_t elder = row_of(screen, event->kind == RAW_FORK ? event->parent.pid : event->pid);
	TRY(recorder_take(screen->recorder, event));
	TRY(add_processes(screen, elder));
	// A child that is found by polling may have called exec already.
	if (event->kind == RAW_EXEC || (event->kind == RAW_FORK && event->pid != event->parent.pid))
		vec_last(&screen->processes)->is_placed = false;
	return event->kind == RAW_MAP ? screen_place(screen, event->pid) : NULL;
}

bool screen_is_switch(const struct raw_event *event)
{
	enum profile_mark_kind kind;
	struct bytes name;
	return event->kind == RAW_MAP && mark_parse(event->map.path, &kind, &name) &&
	       kind >= PROFILE_MARK_PAUSE;
}
