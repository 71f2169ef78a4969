#include "sampling/blocked.h"

#include <errno.h>

#include "base/clock.h"
#include "os/procfs.h"
#include "os/schedstat.h"
#include "symbols/module.h"

struct waiter {
	uint32_t pid, tid;
	struct thread_file syscall_file, schedstat_file;
	bool is_blocked, is_queued;
	bool has_stack; // of the present wait, in `sample`
	struct profile_sample sample;
	uint64_t blocked_at, recorded_ns;
};

struct wall_sampler {
	struct recorder *recorder;
	struct map_tracker *maps;
	uint64_t period_ns;
	struct id_table waiters;
	pid_list queue; // threads that have blocked since the last tick
	bool is_paused;
};

struct error *wall_sampler_new(struct recorder *recorder, struct map_tracker *maps,
			       uint64_t period_ns, struct wall_sampler **out)
{
	*out = malloc(sizeof(**out));
	if (!*out)
		return error_no_memory();
	**out = (struct wall_sampler){recorder, maps, period_ns};
	return NULL;
}

static void forget(struct wall_sampler *sampler, struct waiter *waiter)
{
	thread_file_close(&waiter->syscall_file);
	thread_file_close(&waiter->schedstat_file);
	id_table_remove(&sampler->waiters, waiter->tid);
	free(waiter);
}

void wall_sampler_free(struct wall_sampler *sampler)
{
	if (!sampler)
		return;
	id_table_each(struct waiter, waiter, &sampler->waiters)
		forget(sampler, waiter);
	id_table_fini(&sampler->waiters);
	vec_fini(&sampler->queue);
	free(sampler);
}

static struct error *record_until(struct wall_sampler *sampler, struct waiter *waiter,
				  uint64_t time)
{
	if (!waiter->has_stack)
		return NULL;
	// If it woke before we read it, the stack is of a later wait, and stands for one period.
	uint64_t length_ns = time >= waiter->sample.time ? time - waiter->blocked_at : 0;
	length_ns = MAX(length_ns, sampler->period_ns);
	if (length_ns <= waiter->recorded_ns)
		return NULL;
	struct profile_sample sample = waiter->sample;
	sample.time = MAX(time, sample.time);
	sample.weight = length_ns - waiter->recorded_ns;
	waiter->recorded_ns = length_ns;
	return recorder_add(sampler->recorder, &sample);
}

static struct error *end_wait(struct wall_sampler *sampler, struct waiter *waiter, uint64_t time)
{
	struct error *err = record_until(sampler, waiter, time);
	waiter->is_blocked = waiter->has_stack = false;
	return err;
}

static struct error *begin_wait(struct wall_sampler *sampler, struct waiter *waiter, uint64_t time)
{
	waiter->is_blocked = true;
	waiter->blocked_at = time;
	waiter->recorded_ns = 0;
	if (!waiter->is_queued && !vec_push(&sampler->queue, waiter->tid))
		return error_no_memory();
	waiter->is_queued = true;
	return NULL;
}

static struct error *observe_switch(struct wall_sampler *sampler, const struct raw_event *event)
{
	struct waiter *waiter = id_table_get(&sampler->waiters, event->tid);
	if (!waiter) {
		if (!event->is_blocked ||
		    !tasks_find(recorder_tasks(sampler->recorder), event->tid))
			return NULL;
		waiter = id_table_add(&sampler->waiters, event->tid, sizeof(*waiter));
		if (!waiter)
			return error_no_memory();
		*waiter = (struct waiter){event->pid, event->tid,
					  thread_file_named(event->pid, event->tid, "syscall"),
					  thread_file_named(event->pid, event->tid, "schedstat")};
	}
	TRY(end_wait(sampler, waiter, event->time));
	return event->is_blocked ? begin_wait(sampler, waiter, event->time) : NULL;
}

static struct error *observe_end(struct wall_sampler *sampler, struct waiter *waiter, uint64_t time)
{
	struct error *err = end_wait(sampler, waiter, time);
	forget(sampler, waiter);
	return err;
}

struct error *wall_sampler_observe(struct wall_sampler *sampler, const struct raw_event *event)
{
	if (event->kind == RAW_SWITCH)
		return observe_switch(sampler, event);
	struct waiter *ended =
		event->kind == RAW_EXIT ? id_table_get(&sampler->waiters, event->tid) : NULL;
	if (ended)
		return observe_end(sampler, ended, event->time);
	if (event->kind == RAW_EXEC)
		id_table_each(struct waiter, waiter, &sampler->waiters)
			if (waiter->pid == event->pid)
				TRY(observe_end(sampler, waiter, event->time));
	return NULL;
}

/* The file reads "running", or the call's number, its arguments if any, sp and pc. */
static bool read_registers(struct waiter *waiter, struct stopped_thread *out)
{
	char text[256], *rest;
	if (!thread_file_read(&waiter->syscall_file, text, sizeof(text)))
		return false;
	uint64_t words[8];
	size_t count = 0;
	*out = (struct stopped_thread){.syscall = strtol(text, &rest, 10)};
	while (rest != text && *rest == ' ' && count < COUNT_OF(words))
		words[count++] = strtoull(rest, &rest, 16);
	if (count < 2 || !words[count - 1])
		return false;
	registers_from_syscall(words, count - 2, words[count - 2], words[count - 1],
			       &out->registers);
	return true;
}

static bool runs_32bit_code(struct wall_sampler *sampler, uint32_t tid, uint64_t pc)
{
	struct task_thread *task = tasks_find(recorder_tasks(sampler->recorder), tid);
	const struct mapping *mapping = task ? address_space_find(&task->process->space, pc) : NULL;
	return mapping && mapping->module && !module_image(mapping->module)->is_64bit;
}

/* The files of a thread that is exiting are refused too. */
static struct error *note_refusal(struct wall_sampler *sampler, const struct waiter *waiter)
{
	struct procfs_stat stat;
	if (!procfs_stat_of(waiter->tid, &stat) || stat.is_exiting)
		return NULL;
	return recorder_note(sampler->recorder, "waits-unreadable", "record as root",
			     "%s (%u) is not dumpable, so its blocked time is missing", stat.name,
			     waiter->tid);
}

static struct error *read_stack(struct wall_sampler *sampler, struct waiter *waiter)
{
	struct schedstat before, after;
	struct stopped_thread thread;
	struct live_stack stack;
	if (!schedstat_read(&waiter->schedstat_file, &before))
		return NULL;
	errno = 0;
	if (!read_registers(waiter, &thread))
		return errno == EACCES || errno == EPERM ? note_refusal(sampler, waiter) : NULL;
	if (thread.syscall < 0 && procfs_thread_state(waiter->pid, waiter->tid) == 't')
		return NULL;
	thread.is_32bit = runs_32bit_code(sampler, waiter->tid, thread.registers.value[ARCH_PC]);
	TRY(live_stack_read(sampler->recorder, sampler->maps, waiter->pid, waiter->tid, &thread,
			    &stack));
	waiter->sample = stack.sample;
	waiter->sample.activity.state = PROFILE_STATE_BLOCKED;
	waiter->has_stack = schedstat_read(&waiter->schedstat_file, &after) &&
			    !schedstat_has_run(&before, &after);
	return NULL;
}

struct error *wall_sampler_tick(struct wall_sampler *sampler)
{
	while (!sampler->is_paused && sampler->queue.count) {
		struct waiter *waiter = id_table_get(&sampler->waiters,
						     sampler->queue.items[--sampler->queue.count]);
		if (!waiter)
			continue;
		waiter->is_queued = false;
		if (waiter->is_blocked && !waiter->has_stack)
			TRY(read_stack(sampler, waiter));
	}
	return NULL;
}

struct error *wall_sampler_flush(struct wall_sampler *sampler)
{
	uint64_t now = clock_now();
	id_table_each(struct waiter, waiter, &sampler->waiters)
		TRY(record_until(sampler, waiter, now));
	return NULL;
}

struct error *wall_sampler_pause(struct wall_sampler *sampler, bool paused)
{
	sampler->is_paused = paused;
	uint64_t now = clock_now();
	id_table_each(struct waiter, waiter, &sampler->waiters)
		TRY(end_wait(sampler, waiter, now));
	return NULL;
}
