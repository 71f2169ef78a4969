#include <inttypes.h>

#include "base/containers/sort.h"
#include "base/log.h"
#include "base/text/text.h"
#include "events/mark.h"
#include "os/job/process_job.h"
#include "recorder/copied_code.h"
#include "recorder/mapped_file.h"
#include "recorder/recorder_state.h"
#include "runtimes/openmp/names.h"

static struct error *adopt_job(struct profile *profile, const struct launcher_job *job)
{
	struct profile_run *run = &profile->runs.items[0];
	if (!job || run->job || run->job_size)
		return NULL;
	run->job_size = job->size;
	return profile_intern_string(profile, job->id, &run->job);
}

/* An exec is reported before the new environment is in place, so it may take a later event. */
static struct error *read_rank(struct recorder *recorder, struct task_process *process)
{
	if (process->is_rank_read)
		return NULL;
	struct launcher_job job;
	enum process_place place = recorder->options.heeds_program
					   ? process_job_find(process->pid, &job)
					   : PROCESS_OUTSIDE_JOB;
	process->is_rank_read = place != PROCESS_PLACE_UNKNOWN || !procfs_is_alive(process->pid);
	if (place != PROCESS_IN_JOB)
		return NULL;
	process->inherited.rank = job.rank;
	TRY(profile_rows_update_process(&recorder->rows, process));
	return adopt_job(recorder->rows.profile, &job);
}

/* A child's copy of its parent's generated code can change, and have a perf map of its own. */
static struct error *expect_perf_map(struct recorder *recorder, struct task_process *process)
{
	uint32_t earlier_owner = process->code_owner;
	process->code_owner = process->serial;
	return recorder->options.past ? NULL
				      : perf_map_folders_add(&recorder->perf_maps, process->serial,
							     process->pid, earlier_owner);
}

static struct error *open_jitdump(struct recorder *recorder, struct task_process *process,
				  const struct raw_map *map)
{
	int fd = -1;
	AUTO(error_free) struct error *err = mapped_file_open_data(process->space.pid, map, &fd);
	return err ? recorder_note(recorder, "bad-jitdump", "", "%s", err->message)
		   : jit_code_open(fd, map->path, &process->space.jit);
}

static struct error *take_mark(struct recorder *recorder, const struct task_thread *thread,
			       struct profile_mark mark, struct bytes name)
{
	struct task_inheritance *state = &thread->process->inherited;
	enum task_request request =
		mark.kind == PROFILE_MARK_PAUSE ? TASK_ASKED_TO_PAUSE : TASK_ASKED_TO_RESUME;
	if (mark.kind >= PROFILE_MARK_PAUSE && request != state->request) {
		state->request = request;
		state->requested_at = mark.time;
	}
	recorder->has_resume_request |= mark.kind == PROFILE_MARK_RESUME;
	struct profile *profile = recorder->rows.profile;
	mark.thread =
		((struct thread_rows *)id_table_get(&recorder->rows.threads, thread->tid))->row;
	TRY(profile_intern_bytes(profile, (const char *)name.data, name.size, &mark.name));
	return vec_push(&profile->marks, mark) ? NULL : error_no_memory();
}

static struct error *find_interpreter(struct recorder *recorder, struct address_space *space,
				      const struct mapping *mapping)
{
	const struct interpreter *unknown;
	TRY(interpreters_observe(&recorder->interpreters, space, mapping, &unknown));
	return unknown ? recorder_note(
				 recorder, "unknown-interpreter", "",
				 "only native frames are shown for %s, whose own we cannot read",
				 unknown->title)
		       : NULL;
}

static struct error *add_mapping(struct recorder *recorder, struct task_process *process,
				 struct mapping *mapping, uint64_t time)
{
	mapping->serial = recorder->next_mapping_serial++;
	TRY(profile_rows_add_mapping(&recorder->rows, process, mapping, time));
	return tasks_map(&recorder->tasks, process, mapping);
}

static struct error *add_copied_code(struct recorder *recorder, struct task_process *process,
				     uint64_t time)
{
	SCOPED(vec_fini) mapping_list copies = {0};
	TRY(copied_code_confirm(&process->space, &copies));
	vec_each(copy, &copies) {
		log_at(LOG_FILES, "process %u has a copy of %s at %#" PRIx64 "-%#" PRIx64,
		       process->pid, module_image(copy->module)->path, copy->start, copy->end);
		TRY(add_mapping(recorder, process, copy, time));
	}
	return NULL;
}

static struct error *take_map(struct recorder *recorder, const struct raw_event *event)
{
	const struct raw_map *map = &event->map;
	struct task_thread *thread;
	TRY(tasks_get(&recorder->tasks, event, &thread));
	enum profile_mark_kind kind;
	struct bytes name;
	if (recorder->options.heeds_program && mark_parse(map->path, &kind, &name))
		return take_mark(recorder, thread,
				 (struct profile_mark){.time = event->time, .kind = kind}, name);

	struct task_process *process = thread->process;
	log_at(LOG_FILES, "process %u maps %#" PRIx64 "-%#" PRIx64 " from %s at offset %#" PRIx64,
	       event->pid, map->start, map->end, map->path, map->file_offset);
	if (jit_code_is_dump(map->path))
		return process->space.jit ? NULL : open_jitdump(recorder, process, map);
	struct mapping mapping;
	TRY(module_registry_identify(&recorder->modules, process->pid, map, &mapping));
	TRY(read_rank(recorder, process));
	recorder->has_openmp |= openmp_is_runtime(text_base_name(map->path));
	if (mapping.is_anonymous)
		TRY(expect_perf_map(recorder, process));
	// Each mprotect is reported as a mapping, and JIT compilers call it all the time.
	if (address_space_has(&process->space, &mapping))
		return NULL;
	if (!mapping.module)
		TRY(copied_code_expect(&recorder->nearby_files, &recorder->modules, &process->space,
				       event));
	TRY(add_mapping(recorder, process, &mapping, event->time));
	if (!recorder->options.past)
		TRY(find_interpreter(recorder, &process->space, &mapping));
	return add_copied_code(recorder, process, event->time);
}

/* Brings a sample's process up to its moment. */
static struct error *prepare_process(struct recorder *recorder, const struct raw_event *event)
{
	struct task_thread *thread;
	TRY(tasks_get(&recorder->tasks, event, &thread));
	struct task_process *process = thread->process;
	const struct process_rows *rows = id_table_get(&recorder->rows.processes, event->pid);
	TRY(read_rank(recorder, process));
	if (process->code_owner != NO_INDEX)
		TRY(expect_perf_map(recorder, process));
	if (!rows->is_described)
		TRY(profile_rows_describe(&recorder->rows, process));
	TRY(add_copied_code(recorder, process, event->time));
	return process->space.jit ? jit_code_advance(process->space.jit, event->time) : NULL;
}

static struct error *join_team(struct recorder *recorder, const struct task_thread *thread)
{
	const struct thread_rows *child = id_table_get(&recorder->rows.threads, thread->tid);
	const struct thread_rows *creator =
		id_table_get(&recorder->rows.threads, thread->creator_tid);
	if (!recorder->has_openmp || !creator || creator == child ||
	    creator->process != child->process)
		return NULL;
	uint64_t time = MAX(thread->start_time, recorder->rows.profile->runs.items[0].start_time);
	if (recorder->options.has_touches)
		TRY(teams_add_thread(&recorder->touch_teams, child->row, creator->row, time));
	return teams_add_thread(&recorder->teams, child->row, creator->row, time);
}

static struct error *change_tasks(struct recorder *recorder, const struct raw_event *event)
{
	switch (event->kind) {
	case RAW_FORK:
		return tasks_fork(&recorder->tasks, event)
			       ?: join_team(recorder,
					    tasks_find_thread(&recorder->tasks, event->tid));
	case RAW_EXEC:
		log_at(LOG_STEPS, "process %u runs %s", event->pid, event->name);
		return tasks_exec(&recorder->tasks, event);
	case RAW_RENAME:
		return tasks_rename(&recorder->tasks, event);
	case RAW_EXIT:
		return tasks_exit(&recorder->tasks, event);
	case RAW_MAP:
		return take_map(recorder, event);
	default:
		return prepare_process(recorder, event);
	}
}

struct error *task_changes_take(struct recorder *recorder, const struct raw_event *event)
{
	pthread_rwlock_wrlock(&recorder->lock);
	struct error *err = change_tasks(recorder, event);
	pthread_rwlock_unlock(&recorder->lock);
	return err;
}

struct error *task_changes_carry_over(struct recorder *recorder)
{
	TRY(adopt_job(recorder->rows.profile, recorder->options.job));
	// The oldest first, since views take a run's first process for the one that was launched.
	SCOPED(vec_fini) VEC(uint64_t) order = {0};
	id_table_each(struct task_process, process, &recorder->tasks.processes)
		if (!vec_push(&order, (uint64_t)process->serial << 32 | process->pid))
			return error_no_memory();
	if (!sort_by_key(order.items, order.count, sizeof(*order.items)))
		return error_no_memory();
	vec_each(key, &order) {
		const struct task_process *process = tasks_find_process(&recorder->tasks, *key);
		TRY(profile_rows_update_process(&recorder->rows, process));
		const struct task_thread *leader =
			tasks_find_thread(&recorder->tasks, process->pid);
		if (leader && leader->process == process)
			TRY(profile_rows_update_thread(&recorder->rows, leader));
		const struct task_thread *thread;
		LIST_FOREACH(thread, &process->threads, siblings)
			TRY(profile_rows_update_thread(&recorder->rows, thread));
	}
	id_table_each(struct task_thread, thread, &recorder->tasks.threads)
		TRY(join_team(recorder, thread));
	return NULL;
}

static void mark_used(const struct mapping *mappings, uint32_t count, bool *is_used)
{
	for (uint32_t i = 0; i < count; i++)
		if (mappings[i].module)
			is_used[mappings[i].module_id] = true;
}

static void forget_tables(void *unwinder, const struct module *module)
{
	unwinder_forget_module(unwinder, module);
}

struct error *recorder_forget_ended(struct recorder *recorder, uint64_t now)
{
	SCOPED(vec_fini) serial_list living = {0};
	AUTO(free) bool *is_used = calloc(recorder->modules.modules.count + 1ULL, sizeof(bool));
	if (!is_used)
		return error_no_memory();
	id_table_each(struct task_process, process, &recorder->tasks.processes) {
		if (!vec_push(&living, process->serial) || !vec_push(&living, process->code_owner))
			return error_no_memory();
		mark_used(process->space.mappings.items, process->space.mappings.count, is_used);
		mark_used(process->space.covered.items, process->space.covered.count, is_used);
	}
	vec_each(entry, &recorder->rows.modules.entries)
		is_used[entry->key] = true;
	module_registry_release_idle(&recorder->modules, is_used, now, forget_tables,
				     recorder->unwinder.unwinder);
	return perf_map_folders_keep_only(&recorder->perf_maps, &living);
}
