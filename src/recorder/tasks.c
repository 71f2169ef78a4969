#include "recorder/tasks.h"

#include <stdio.h>

#include "process/jit_code.h"

static struct error *tell_of_process(const struct tasks *tasks, const struct task_process *process)
{
	return tasks->observer.process_changed(tasks->observer.context, process);
}

static struct error *tell_of_thread(const struct tasks *tasks, const struct task_thread *thread)
{
	return tasks->observer.thread_changed(tasks->observer.context, thread);
}

static void free_process(struct tasks *tasks, struct task_process *process)
{
	tasks->mapping_count -= process->space.mappings.count;
	id_table_remove(&tasks->processes, process->pid);
	jit_code_free(process->space.jit);
	address_space_fini(&process->space);
	free(process);
}

static void free_thread(struct tasks *tasks, struct task_thread *thread)
{
	LIST_REMOVE(thread, siblings);
	id_table_remove(&tasks->threads, thread->tid);
	free(thread);
}

void tasks_fini(struct tasks *tasks)
{
	id_table_each(struct task_thread, thread, &tasks->threads)
		free_thread(tasks, thread);
	id_table_each(struct task_process, process, &tasks->processes)
		free_process(tasks, process);
	id_table_fini(&tasks->threads);
	id_table_fini(&tasks->processes);
}

static struct error *end_thread(struct tasks *tasks, struct task_thread *thread, uint64_t time)
{
	thread->has_ended = true;
	thread->end_time = time;
	struct error *err = tell_of_thread(tasks, thread);
	free_thread(tasks, thread);
	return err;
}

static struct error *end_process(struct tasks *tasks, struct task_process *process, uint64_t time)
{
	if (!process)
		return NULL;
	for (struct task_thread *thread = LIST_FIRST(&process->threads), *next; thread;
	     thread = next) {
		next = LIST_NEXT(thread, siblings);
		TRY(end_thread(tasks, thread, time));
	}
	process->has_ended = true;
	process->end_time = time;
	struct error *err = process->space.jit
				    ? jit_code_advance(process->space.jit, process->space.jit->now)
				    : NULL;
	error_keep_first(&err, tell_of_process(tasks, process));
	free_process(tasks, process);
	return err;
}

struct error *tasks_exit(struct tasks *tasks, const struct raw_event *event)
{
	struct task_thread *thread = tasks_find_thread(tasks, event->tid);
	if (!thread)
		return NULL;
	struct task_process *process = thread->process;
	TRY(end_thread(tasks, thread, event->time));
	return LIST_EMPTY(&process->threads) ? end_process(tasks, process, event->time) : NULL;
}

static struct task_process *add_process(struct tasks *tasks, const struct raw_event *event)
{
	struct task_process *process =
		id_table_add(&tasks->processes, event->pid, sizeof(*process));
	if (!process)
		return NULL;
	*process = (struct task_process){.pid = event->pid,
					 .serial = tasks->next_serial++,
					 .start_time = event->time,
					 .inherited.rank = tasks->first_rank,
					 .code_owner = NO_INDEX};
	address_space_init(&process->space);
	process->space.pid = tasks->are_past ? 0 : (int)event->pid;
	return process;
}

struct error *tasks_get(struct tasks *tasks, const struct raw_event *event,
			struct task_thread **out)
{
	*out = tasks_find_thread(tasks, event->tid);
	if (*out && (*out)->process->pid == event->pid)
		return NULL;
	TRY(tasks_exit(tasks, event));

	struct task_process *process =
		tasks_find_process(tasks, event->pid) ?: add_process(tasks, event);
	struct task_thread *thread =
		process ? id_table_add(&tasks->threads, event->tid, sizeof(*thread)) : NULL;
	if (!thread)
		return error_no_memory();
	*thread = (struct task_thread){
		.tid = event->tid, .start_time = event->time, .process = process};
	memcpy(thread->name, process->name, sizeof(thread->name));
	LIST_INSERT_HEAD(&process->threads, thread, siblings);
	*out = thread;
	return tell_of_process(tasks, process) ?: tell_of_thread(tasks, thread);
}

static struct error *inherit(struct tasks *tasks, struct task_process *child,
			     const struct task_process *parent)
{
	memcpy(child->name, parent->name, sizeof(child->name));
	child->code_owner = parent->code_owner;
	struct error *err = address_space_inherit(&child->space, &parent->space);
	tasks->mapping_count += child->space.mappings.count;
	return err;
}

struct error *tasks_fork(struct tasks *tasks, const struct raw_event *event)
{
	bool is_process = event->pid != event->parent.pid;
	if (is_process)
		TRY(end_process(tasks, tasks_find_process(tasks, event->pid), event->time));
	struct task_thread *child;
	TRY(tasks_get(tasks, event, &child));
	const struct task_thread *parent = tasks_find_thread(tasks, event->parent.tid);
	if (parent && parent != child) {
		child->creator_tid = parent->tid;
		memcpy(child->name, parent->name, sizeof(child->name));
		TRY(tell_of_thread(tasks, child));
	}
	if (!is_process)
		return NULL;
	child->process->parent_pid = event->parent.pid;
	// A child that is found in /proc has no parent thread, and its mappings are read there too.
	const struct task_process *elder = tasks_find_process(tasks, event->parent.pid);
	if (elder)
		child->process->inherited = elder->inherited;
	if (parent && parent != child)
		TRY(inherit(tasks, child->process, parent->process));
	return tell_of_process(tasks, child->process);
}

struct error *tasks_rename(struct tasks *tasks, const struct raw_event *event)
{
	struct task_thread *thread;
	TRY(tasks_get(tasks, event, &thread));
	snprintf(thread->name, sizeof(thread->name), "%s", event->name);
	if (event->tid == event->pid)
		memcpy(thread->process->name, thread->name, sizeof(thread->name));
	return tell_of_process(tasks, thread->process) ?: tell_of_thread(tasks, thread);
}

struct error *tasks_exec(struct tasks *tasks, const struct raw_event *event)
{
	struct task_process *old = tasks_find_process(tasks, event->pid);
	if (!old)
		return tasks_rename(tasks, event);
	uint32_t parent_pid = old->parent_pid;
	struct task_inheritance inherited = old->inherited;
	TRY(end_process(tasks, old, event->time));
	struct task_process *process = add_process(tasks, event);
	if (!process)
		return error_no_memory();
	process->parent_pid = parent_pid;
	process->inherited = inherited;
	return tasks_rename(tasks, event);
}

struct error *tasks_map(struct tasks *tasks, struct task_process *process,
			const struct mapping *mapping)
{
	tasks->mapping_count -= process->space.mappings.count;
	struct error *err = address_space_map(&process->space, mapping);
	tasks->mapping_count += process->space.mappings.count;
	return err;
}
