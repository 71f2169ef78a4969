#include "recorder/tasks.h"

#include <assert.h>
#include <limits.h>

#include "os/procfs.h"
#include "process/jit_code.h"

enum { LONGEST_COMMAND_LINE = 1024 };

static struct profile_process *process_row(struct tasks *tasks, const struct task_process *process)
{
	return &tasks->profile->processes.items[process->row];
}

static struct profile_thread *thread_row(struct tasks *tasks, const struct task_thread *thread)
{
	return &tasks->profile->threads.items[thread->row];
}

static void remove_process(struct tasks *tasks, struct task_process *process, uint64_t time)
{
	process_row(tasks, process)->end_time = time;
	id_table_remove(&tasks->processes, process->pid);
	if (process->space.jit) {
		error_keep_first(&tasks->late_error,
				 jit_code_name_frames(process->space.jit, tasks->profile));
		jit_code_free(process->space.jit);
	}
	address_space_fini(&process->space);
	free(process);
}

static void remove_thread(struct tasks *tasks, struct task_thread *thread, uint64_t time)
{
	thread_row(tasks, thread)->end_time = time;
	LIST_REMOVE(thread, siblings);
	id_table_remove(&tasks->threads, thread->tid);
	vec_fini(&thread->previous.frames);
	free(thread);
}

void tasks_exit(struct tasks *tasks, uint32_t tid, uint64_t time)
{
	struct task_thread *thread = tasks_find(tasks, tid);
	if (!thread)
		return;
	struct task_process *process = thread->process;
	remove_thread(tasks, thread, time);
	if (LIST_EMPTY(&process->threads))
		remove_process(tasks, process, time);
}

void tasks_end_process(struct tasks *tasks, uint32_t pid, uint64_t time)
{
	struct task_process *process = id_table_get(&tasks->processes, pid);
	if (!process)
		return;
	while (!LIST_EMPTY(&process->threads))
		remove_thread(tasks, LIST_FIRST(&process->threads), time);
	remove_process(tasks, process, time);
}

void tasks_fini(struct tasks *tasks)
{
	id_table_each(struct task_thread, thread, &tasks->threads)
		remove_thread(tasks, thread, 0);
	id_table_each(struct task_process, process, &tasks->processes)
		remove_process(tasks, process, 0);
	id_table_fini(&tasks->threads);
	id_table_fini(&tasks->processes);
	error_free(tasks->late_error);
}

static struct error *add_process(struct tasks *tasks, const struct raw_event *event,
				 struct task_process **out)
{
	struct profile_process row = {
		.start_time = event->time, .pid = event->pid, .rank = NO_INDEX};
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host));
	TRY(profile_intern_string(tasks->profile, host, &row.host));
	if (!vec_push(&tasks->profile->processes, row))
		return error_no_memory();
	struct task_process *process =
		id_table_add(&tasks->processes, event->pid, sizeof(*process));
	if (!process)
		return error_no_memory();
	process->pid = event->pid;
	process->row = tasks->profile->processes.count - 1;
	process->anonymous_row = NO_INDEX;
	address_space_init(&process->space);
	process->space.pid = tasks->are_past ? 0 : event->pid;
	*out = process;
	return NULL;
}

struct error *tasks_get(struct tasks *tasks, const struct raw_event *event,
			struct task_thread **out)
{
	*out = tasks_find(tasks, event->tid);
	if (*out && (*out)->process->pid == event->pid)
		return NULL;
	tasks_exit(tasks, event->tid, event->time);

	struct task_process *process = id_table_get(&tasks->processes, event->pid);
	if (!process)
		TRY(add_process(tasks, event, &process));
	assert(process);
	struct profile_thread row = {.start_time = event->time,
				     .process = process->row,
				     .tid = event->tid,
				     .name = process_row(tasks, process)->name};
	if (!vec_push(&tasks->profile->threads, row))
		return error_no_memory();
	struct task_thread *thread = id_table_add(&tasks->threads, event->tid, sizeof(*thread));
	if (!thread)
		return error_no_memory();
	thread->tid = event->tid;
	thread->row = tasks->profile->threads.count - 1;
	thread->process = process;
	LIST_INSERT_HEAD(&process->threads, thread, siblings);
	*out = thread;
	return NULL;
}

struct error *tasks_fork(struct tasks *tasks, const struct raw_event *event)
{
	bool is_process = event->pid != event->parent.pid;
	if (is_process)
		tasks_end_process(tasks, event->pid, event->time);
	struct task_thread *child;
	TRY(tasks_get(tasks, event, &child));
	struct task_thread *parent = tasks_find(tasks, event->parent.tid);
	if (parent)
		thread_row(tasks, child)->name = thread_row(tasks, parent)->name;
	if (!is_process)
		return NULL;
	process_row(tasks, child->process)->parent_pid = event->parent.pid;
	if (!parent || parent == child)
		return NULL;
	process_row(tasks, child->process)->name = process_row(tasks, parent->process)->name;
	return address_space_inherit(&child->process->space, &parent->process->space);
}

struct error *tasks_rename(struct tasks *tasks, const struct raw_event *event)
{
	struct task_thread *thread;
	profile_string name;
	TRY(tasks_get(tasks, event, &thread));
	TRY(profile_intern_string(tasks->profile, event->name, &name));
	thread_row(tasks, thread)->name = name;
	if (event->tid == event->pid)
		process_row(tasks, thread->process)->name = name;
	return NULL;
}

struct error *tasks_exec(struct tasks *tasks, const struct raw_event *event)
{
	struct task_process *process = id_table_get(&tasks->processes, event->pid);
	uint32_t parent_pid = process ? process_row(tasks, process)->parent_pid : 0;
	tasks_end_process(tasks, event->pid, event->time);
	TRY(tasks_rename(tasks, event));
	process_row(tasks, id_table_get(&tasks->processes, event->pid))->parent_pid = parent_pid;
	return NULL;
}

/* Gives a mapping a row of this process's own. */
static struct error *add_mapping_row(struct tasks *tasks, const struct task_process *process,
				     struct mapping *mapping, uint64_t file_offset, uint64_t time)
{
	struct profile_mapping row = {.start = mapping->start,
				      .end = mapping->end,
				      .file_offset = file_offset,
				      .bias = mapping->bias,
				      .start_time = time,
				      .process = process->row,
				      .module = mapping->module_row};
	mapping->row = tasks->profile->mappings.count;
	return vec_push(&tasks->profile->mappings, row) ? NULL : error_no_memory();
}

struct error *tasks_map(struct tasks *tasks, struct task_process *process, struct mapping mapping,
			uint64_t file_offset, uint64_t time)
{
	struct address_space *space = &process->space;
	uint64_t known_up_to = mapping.start;
	for (uint32_t i = address_space_search(space, mapping.start);
	     i < space->mappings.count && space->mappings.items[i].start < mapping.end; i++) {
		const struct mapping *old = &space->mappings.items[i];
		struct profile_mapping *row = &tasks->profile->mappings.items[old->row];
		if (old->module_row == mapping.module_row && old->bias == mapping.bias)
			known_up_to = old->start <= known_up_to ? old->end : known_up_to;
		else if (row->process == process->row && mapping.start <= old->start &&
			 old->end <= mapping.end)
			row->end_time = time;
	}
	// Each mprotect is reported as a mapping, and JIT compilers call it all the time.
	if (known_up_to >= mapping.end)
		return NULL;
	TRY(add_mapping_row(tasks, process, &mapping, file_offset, time));
	return address_space_map(space, &mapping);
}

static struct error *store_command_line(struct tasks *tasks, const struct task_process *process)
{
	SCOPED(buffer_fini) struct buffer words = {0};
	if (!procfs_read(process->pid, "cmdline", &words) || !words.size)
		return NULL;
	size_t length = MIN(words.size - 1, LONGEST_COMMAND_LINE);
	for (size_t i = 0; i < length; i++)
		words.data[i] = words.data[i] ?: ' ';
	return profile_intern_bytes(tasks->profile, (const char *)words.data, length,
				    &process_row(tasks, process)->command_line);
}

struct error *tasks_describe(struct tasks *tasks, struct task_process *process)
{
	process->is_described = true;
	vec_each(mapping, &process->space.mappings) {
		struct profile_mapping row = tasks->profile->mappings.items[mapping->row];
		if (row.process != process->row)
			TRY(add_mapping_row(tasks, process, mapping,
					    row.file_offset + (mapping->start - row.start),
					    process_row(tasks, process)->start_time));
	}
	return tasks->are_past ? NULL : store_command_line(tasks, process);
}

struct error *tasks_name_generated_code(struct tasks *tasks)
{
	id_table_each(struct task_process, process, &tasks->processes)
		if (process->space.jit)
			TRY(jit_code_name_frames(process->space.jit, tasks->profile));
	return TAKE(tasks->late_error);
}
