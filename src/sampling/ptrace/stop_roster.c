#include "sampling/ptrace/stop_roster.h"

#include <errno.h>

#include "base/clock.h"

void stop_roster_forget(struct stop_roster *roster, struct stop_thread *thread)
{
	if (!thread)
		return;
	roster->traced_count -= stop_thread_is_traced(thread);
	if (thread->has_trigger)
		trigger_close(&thread->trigger);
	id_table_remove(&roster->threads, thread->tid);
	free(thread);
}

void stop_roster_fini(struct stop_roster *roster)
{
	id_table_each(struct stop_thread, thread, &roster->threads)
		stop_roster_forget(roster, thread);
	id_table_fini(&roster->threads);
	id_map_fini(&roster->deep_processes);
	id_map_fini(&roster->leak_checkers.by_module_row);
}

/* For a thread that is not traced. */
static void enter(struct stop_roster *roster, struct stop_thread *thread, enum thread_state state)
{
	if (state != THREAD_COPIED && !thread->has_trigger) {
		thread->has_trigger = trigger_open(&thread->trigger, thread->pid, thread->tid);
		if (!thread->has_trigger && errno == EMFILE)
			roster->lacks_descriptors = roster->has_news = true;
	}
	thread->state = thread->has_trigger ? state : THREAD_COPIED;
	if (thread->state == THREAD_PARKED)
		trigger_set_bell(&thread->trigger);
	else if (thread->has_trigger)
		trigger_silence(&thread->trigger);
	roster->has_news |= thread->state == THREAD_WANTED;
}

void stop_thread_begin_leaving(struct stop_thread *thread, enum thread_state state_when_free)
{
	if (thread->state != THREAD_SEIZED)
		return;
	trigger_silence(&thread->trigger);
	thread->time_left_ns = trigger_time_left(&thread->trigger);
	thread->freed_at = clock_now();
	thread->state = THREAD_LEAVING;
	thread->state_when_free = state_when_free;
}

void stop_roster_finish_leaving(struct stop_roster *roster, struct stop_thread *thread)
{
	roster->traced_count--;
	trigger_stand_down(&thread->trigger);
	enter(roster, thread, thread->state_when_free);
}

static struct stop_thread *thread_of(struct stop_roster *roster, const struct raw_event *event)
{
	struct stop_thread *thread = id_table_get(&roster->threads, event->tid);
	if (!thread && (thread = id_table_add(&roster->threads, event->tid, sizeof(*thread))))
		*thread = (struct stop_thread){.pid = event->pid, .tid = event->tid};
	return thread;
}

bool stop_roster_checks_for_leaks(struct stop_roster *roster, uint32_t tid)
{
	const struct task_thread *task = tasks_find(recorder_tasks(roster->recorder), tid);
	return task && leak_checkers_in(&roster->leak_checkers, &task->process->space);
}

/* The threads of a process tend to be alike, so the others need not prove their depth again. */
static bool is_in_deep_process(struct stop_roster *roster, uint32_t tid)
{
	const struct task_thread *task = tasks_find(recorder_tasks(roster->recorder), tid);
	return task && id_map_get(&roster->deep_processes, task->process->row) != NO_INDEX;
}

/* The thread that called exec now has the process's id, and the others are gone. */
static void observe_exec(struct stop_roster *roster, uint32_t pid)
{
	id_table_each(struct stop_thread, thread, &roster->threads) {
		if (thread->pid == pid && thread->tid != pid)
			stop_roster_forget(roster, thread);
		else if (thread->pid == pid)
			thread->is_refused = false;
	}
}

/* LeakSanitizer's library can come after we have seized the loader. */
static void observe_map(struct stop_roster *roster, uint32_t tid)
{
	struct stop_thread *thread = id_table_get(&roster->threads, tid);
	if (thread && thread->state == THREAD_SEIZED && stop_roster_checks_for_leaks(roster, tid)) {
		stop_thread_begin_leaving(thread, THREAD_WANTED);
		roster->wants_new_tracer = true;
	}
}

struct error *stop_roster_observe(struct stop_roster *roster, const struct raw_event *event)
{
	if (event->kind == RAW_EXIT)
		stop_roster_forget(roster, id_table_get(&roster->threads, event->tid));
	if (event->kind == RAW_EXEC)
		observe_exec(roster, event->pid);
	if (event->kind == RAW_MAP)
		observe_map(roster, event->tid);
	if ((event->kind != RAW_FORK && event->kind != RAW_EXEC) ||
	    !(roster->takes_all || is_in_deep_process(roster, event->tid)))
		return NULL;
	struct stop_thread *thread = thread_of(roster, event);
	if (thread)
		depth_score_presume_deep(&thread->depth);
	// A new process is left alone until it works: most only exec, or ask to be debugged.
	if (thread && thread->state == THREAD_COPIED)
		enter(roster, thread, event->tid == event->pid ? THREAD_PARKED : THREAD_WANTED);
	return thread ? NULL : error_no_memory();
}

bool stop_roster_covers(const struct stop_roster *roster, const struct raw_event *event)
{
	const struct stop_thread *thread = id_table_get(&roster->threads, event->tid);
	return thread && event->time >= thread->seized_at &&
	       (thread->state == THREAD_SEIZED || event->time < thread->freed_at);
}

struct error *stop_roster_judge(struct stop_roster *roster, const struct raw_event *event,
				enum stack_end end)
{
	bool is_too_long = end == STACK_CUT_COPY_ENDED;
	if (!is_too_long && !id_table_get(&roster->threads, event->tid))
		return NULL;
	struct stop_thread *thread = thread_of(roster, event);
	if (!thread)
		return error_no_memory();
	if (is_too_long && is_in_deep_process(roster, event->tid))
		depth_score_presume_deep(&thread->depth);
	if (!depth_score_add(&thread->depth, is_too_long) || thread->state != THREAD_COPIED ||
	    thread->is_refused)
		return NULL;
	enter(roster, thread, THREAD_WANTED);
	const struct task_thread *task = tasks_find(recorder_tasks(roster->recorder), event->tid);
	return id_map_set(&roster->deep_processes, task->process->row, true) ? NULL
									     : error_no_memory();
}

void stop_roster_hear_bell(struct stop_roster *roster, int fd)
{
	id_table_each(struct stop_thread, thread, &roster->threads)
		if (thread->state == THREAD_PARKED && thread->trigger.fd == fd)
			enter(roster, thread, THREAD_WANTED);
}
