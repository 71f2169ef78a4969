#include "recorder/profile_rows.h"

#include <limits.h>

#include "os/procfs.h"

enum { LONGEST_COMMAND_LINE = 1024 };

static void free_thread(struct profile_rows *rows, uint32_t tid)
{
	struct thread_rows *thread = id_table_get(&rows->threads, tid);
	id_table_remove(&rows->threads, tid);
	vec_fini(&thread->previous.frames);
	free(thread);
}

static void free_process(struct profile_rows *rows, uint32_t pid)
{
	struct process_rows *process = id_table_get(&rows->processes, pid);
	id_table_remove(&rows->processes, pid);
	id_map_fini(&process->mappings);
	jit_frames_fini(&process->jit);
	perf_map_watch_fini(&process->perf_map);
	free(process);
}

void profile_rows_fini(struct profile_rows *rows)
{
	while (rows->threads.entries.count)
		free_thread(rows, vec_last(&rows->threads.entries)->id);
	while (rows->processes.entries.count)
		free_process(rows, vec_last(&rows->processes.entries)->id);
	id_table_fini(&rows->threads);
	id_table_fini(&rows->processes);
	id_map_fini(&rows->modules);
	id_map_fini(&rows->module_ids);
	id_map_fini(&rows->process_serials);
	id_map_fini(&rows->special_modules);
}

static struct error *mark_changed(struct profile_rows *rows, enum table_id table, uint32_t row)
{
	return rows->writer ? profile_writer_mark(rows->writer, table, row) : NULL;
}

static struct error *add_process(struct profile_rows *rows, const struct task_process *process)
{
	struct profile_process row = {.start_time = process->start_time, .pid = process->pid};
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host));
	TRY(profile_intern_string(rows->profile, host, &row.host));
	uint32_t number = rows->profile->processes.count;
	if (!vec_push(&rows->profile->processes, row) ||
	    !id_map_set(&rows->process_serials, number, process->serial))
		return error_no_memory();
	struct process_rows *own = id_table_add(&rows->processes, process->pid, sizeof(*own));
	if (!own)
		return error_no_memory();
	*own = (struct process_rows){.row = number, .anonymous_module = NO_INDEX};
	return NULL;
}

struct error *profile_rows_update_process(struct profile_rows *rows,
					  const struct task_process *process)
{
	if (!id_table_get(&rows->processes, process->pid))
		TRY(add_process(rows, process));
	const struct process_rows *own = id_table_get(&rows->processes, process->pid);
	struct profile_process *row = &rows->profile->processes.items[own->row];
	row->end_time = process->end_time;
	row->parent_pid = process->parent_pid;
	row->rank = process->inherited.rank;
	TRY(profile_intern_string(rows->profile, process->name, &row->name));
	TRY(mark_changed(rows, TABLE_PROCESSES, own->row));
	if (!process->has_ended)
		return NULL;
	TRY(profile_rows_name_generated_code(rows, process, true));
	free_process(rows, process->pid);
	return NULL;
}

static struct error *add_thread(struct profile_rows *rows, const struct task_thread *thread)
{
	struct process_rows *process = id_table_get(&rows->processes, thread->process->pid);
	struct profile_thread row = {
		.start_time = thread->start_time, .process = process->row, .tid = thread->tid};
	struct thread_rows *own = vec_push(&rows->profile->threads, row)
					  ? id_table_add(&rows->threads, thread->tid, sizeof(*own))
					  : NULL;
	if (!own)
		return error_no_memory();
	*own = (struct thread_rows){.row = rows->profile->threads.count - 1, .process = process};
	return NULL;
}

struct error *profile_rows_update_thread(struct profile_rows *rows,
					 const struct task_thread *thread)
{
	if (!id_table_get(&rows->threads, thread->tid))
		TRY(add_thread(rows, thread));
	uint32_t number =
		((const struct thread_rows *)id_table_get(&rows->threads, thread->tid))->row;
	struct profile_thread *row = &rows->profile->threads.items[number];
	row->end_time = thread->end_time;
	TRY(profile_intern_string(rows->profile, thread->name, &row->name));
	if (thread->has_ended)
		free_thread(rows, thread->tid);
	return mark_changed(rows, TABLE_THREADS, number);
}

struct error *profile_rows_count_sample(struct profile_rows *rows, struct thread_rows *thread)
{
	static const char key[] = "\nCpus_allowed_list:\t";
	uint32_t count = ++thread->samples;
	// At 4, 16, 64 and so on.
	if (count < 4 || count & (count - 1) || __builtin_ctz(count) % 2)
		return NULL;
	struct profile_thread *row = &rows->profile->threads.items[thread->row];
	SCOPED(buffer_fini) struct buffer status = {0};
	const char *list = strstr(procfs_read(row->tid, "status", &status) ?: "", key);
	if (!list)
		return NULL;
	list += strlen(key);
	TRY(profile_intern_bytes(rows->profile, list, strcspn(list, "\n"), &row->cpus));
	return mark_changed(rows, TABLE_THREADS, thread->row);
}

struct error *profile_rows_add_runnable(struct profile_rows *rows, const struct thread_rows *thread,
					uint64_t ns)
{
	rows->profile->threads.items[thread->row].runnable_ns += ns;
	return mark_changed(rows, TABLE_THREADS, thread->row);
}

static struct error *add_module(struct profile_rows *rows, const char *path,
				struct profile_module row, uint32_t *out)
{
	TRY(profile_intern_string(rows->profile, path, &row.path));
	if (!vec_push(&rows->profile->modules, row))
		return error_no_memory();
	*out = rows->profile->modules.count - 1;
	return NULL;
}

static struct error *add_file_module(struct profile_rows *rows, uint32_t id, uint32_t *out)
{
	const struct registered_module *entry = &rows->registry->modules.items[id];
	struct file_identity identity = {.device = entry->device, .inode = entry->inode};
	if (entry->module)
		identity = module_image(entry->module)->identity;
	else if (rows->registry->past && !*entry->build_id)
		identity.modified_ns = MTIME_OF_UNKNOWN_BUILD;
	struct profile_module row = {
		.device = identity.device,
		.inode = identity.inode,
		.mtime_ns = identity.modified_ns,
		.size = identity.size,
		.kind = entry->path[0] == '/' ? PROFILE_MODULE_FILE : PROFILE_MODULE_VDSO,
		.address_kind = entry->module ? PROFILE_ADDRESS_ELF : PROFILE_ADDRESS_FILE_OFFSET,
		.process = NO_INDEX,
	};
	TRY(profile_intern_string(rows->profile, entry->build_id, &row.build_id));
	TRY(add_module(rows, entry->path, row, out));
	return id_map_set(&rows->modules, id, *out) && id_map_set(&rows->module_ids, *out, id)
		       ? NULL
		       : error_no_memory();
}

struct error *profile_rows_module(struct profile_rows *rows, struct process_rows *process,
				  const struct mapping *mapping, uint32_t *out)
{
	if (!mapping->is_anonymous) {
		*out = id_map_get(&rows->modules, mapping->module_id);
		return *out == NO_INDEX ? add_file_module(rows, mapping->module_id, out) : NULL;
	}
	struct profile_module row = {.kind = PROFILE_MODULE_ANONYMOUS,
				     .address_kind = PROFILE_ADDRESS_RUNTIME,
				     .process = process->row};
	if (process->anonymous_module == NO_INDEX)
		TRY(add_module(rows, "[jit]", row, &process->anonymous_module));
	*out = process->anonymous_module;
	return NULL;
}

struct error *profile_rows_special_module(struct profile_rows *rows, enum special_module which,
					  uint32_t *out)
{
	static const char *const names[SPECIAL_COUNT] = {[SPECIAL_KERNEL] = "[kernel]",
							 [SPECIAL_UNMAPPED] = "[unmapped]",
							 [SPECIAL_UNKNOWN] = "[unknown]"};
	*out = id_map_get(&rows->special_modules, which);
	if (*out != NO_INDEX)
		return NULL;
	struct profile_module row = {.kind = which == SPECIAL_KERNEL ? PROFILE_MODULE_KERNEL
								     : PROFILE_MODULE_UNKNOWN,
				     .address_kind = PROFILE_ADDRESS_RUNTIME,
				     .process = NO_INDEX};
	TRY(add_module(rows, names[which], row, out));
	return id_map_set(&rows->special_modules, which, *out) ? NULL : error_no_memory();
}

static struct error *add_mapping_row(struct profile_rows *rows, struct process_rows *process,
				     const struct mapping *mapping, uint64_t time)
{
	struct profile_mapping row = {.start = mapping->start,
				      .end = mapping->end,
				      .file_offset = mapping->file_offset,
				      .bias = mapping->bias,
				      .start_time = time,
				      .process = process->row};
	TRY(profile_rows_module(rows, process, mapping, &row.module));
	bool is_added =
		vec_push(&rows->profile->mappings, row) &&
		id_map_set(&process->mappings, mapping->serial, rows->profile->mappings.count - 1);
	return is_added ? NULL : error_no_memory();
}

struct error *profile_rows_add_mapping(struct profile_rows *rows,
				       const struct task_process *process,
				       const struct mapping *mapping, uint64_t time)
{
	struct process_rows *own = id_table_get(&rows->processes, process->pid);
	const struct address_space *space = &process->space;
	for (uint32_t i = address_space_search(space, mapping->start);
	     i < space->mappings.count && space->mappings.items[i].end <= mapping->end; i++) {
		const struct mapping *old = &space->mappings.items[i];
		uint32_t row = id_map_get(&own->mappings, old->serial);
		if (row == NO_INDEX || old->start < mapping->start ||
		    mapping_means_the_same(old, mapping))
			continue;
		rows->profile->mappings.items[row].end_time = time;
		TRY(mark_changed(rows, TABLE_MAPPINGS, row));
	}
	return add_mapping_row(rows, own, mapping, time);
}

static struct error *store_command_line(struct profile_rows *rows, uint32_t pid, uint32_t row)
{
	SCOPED(buffer_fini) struct buffer words = {0};
	if (!procfs_read(pid, "cmdline", &words) || !words.size)
		return NULL;
	size_t length = MIN(words.size - 1, LONGEST_COMMAND_LINE);
	for (size_t i = 0; i < length; i++)
		words.data[i] = words.data[i] ?: ' ';
	TRY(profile_intern_bytes(rows->profile, (const char *)words.data, length,
				 &rows->profile->processes.items[row].command_line));
	return mark_changed(rows, TABLE_PROCESSES, row);
}

struct error *profile_rows_describe(struct profile_rows *rows, const struct task_process *process)
{
	struct process_rows *own = id_table_get(&rows->processes, process->pid);
	own->is_described = true;
	// The pieces of a mapping that was split each need a row.
	uint32_t first_new = rows->profile->mappings.count;
	vec_each(mapping, &process->space.mappings)
		if (id_map_get(&own->mappings, mapping->serial) >= first_new)
			TRY(add_mapping_row(rows, own, mapping, process->start_time));
	return rows->registry->past ? NULL : store_command_line(rows, process->pid, own->row);
}

struct error *profile_rows_name_generated_code(struct profile_rows *rows,
					       const struct task_process *process, bool is_last)
{
	struct process_rows *own = id_table_get(&rows->processes, process->pid);
	return own && process->space.jit ? jit_frames_name(&own->jit, process->space.jit,
							   rows->profile, rows->writer, is_last)
					 : NULL;
}
