#include "recorder/recorder.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "process/jit_code.h"
#include "process/resolve.h"
#include "process/unwinder.h"
#include "recorder/mapped_file.h"
#include "recorder/module_registry.h"
#include "recorder/perf_map_homes.h"
#include "recorder/stack_builder.h"

struct recorder {
	struct profile *profile;
	struct profile_writer *writer;
	struct tasks tasks;
	struct module_registry modules;
	struct perf_map_homes perf_maps;
	struct unwinder *unwinder;
	struct unwind_frame lone_frame;
	recorder_gate *gate;
	void *gate_context;
	struct stack_builder stacks;
};

struct error *recorder_new(struct profile *profile, const struct symbol_settings *settings,
			   struct recorder **out)
{
	AUTO(recorder_free) struct recorder *recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return error_no_memory();
	recorder->profile = recorder->tasks.profile = profile;
	module_registry_init(&recorder->modules, profile, settings);
	recorder->stacks.modules = &recorder->modules;
	TRY(unwinder_new(&recorder->unwinder));
	*out = TAKE(recorder);
	return NULL;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	unwinder_free(recorder->unwinder);
	tasks_fini(&recorder->tasks);
	module_registry_fini(&recorder->modules);
	perf_map_homes_fini(&recorder->perf_maps);
	free(recorder);
}

void recorder_write_to(struct recorder *recorder, struct profile_writer *writer)
{
	recorder->writer = writer;
}

void recorder_set_gate(struct recorder *recorder, recorder_gate *gate, void *context)
{
	recorder->gate = gate;
	recorder->gate_context = context;
}

void recorder_replay(struct recorder *recorder, const struct past_run *past)
{
	recorder->modules.past = past;
	recorder->tasks.are_past = true;
}

struct tasks *recorder_tasks(struct recorder *recorder)
{
	return &recorder->tasks;
}

static struct error *open_jitdump(struct recorder *recorder, struct task_process *process,
				  const struct raw_map *map)
{
	int fd = -1;
	AUTO(error_free) struct error *err = mapped_file_open_data(process->space.pid, map, &fd);
	return err ? recorder_note(recorder, "bad-jitdump", "", "%s", err->message)
		   : jit_code_open(fd, map->path, &process->space.jit);
}

static struct error *expect_perf_map(struct recorder *recorder, const struct task_process *process,
				     uint32_t parent_row)
{
	if (recorder->modules.past)
		return NULL;
	return perf_map_homes_add(&recorder->perf_maps, process->row, process->pid, parent_row);
}

/* A child's copy of its parent's generated code can change, and have a perf map of its own. */
static struct error *own_inherited_code(struct recorder *recorder, struct task_process *process)
{
	vec_each(mapping, &process->space.mappings) {
		if (!mapping->is_anonymous || mapping->module_row == process->anonymous_row)
			continue;
		uint32_t parent_row = recorder->profile->modules.items[mapping->module_row].process;
		TRY(module_registry_anonymous(&recorder->modules, process, &mapping->module_row));
		TRY(expect_perf_map(recorder, process, parent_row));
	}
	return NULL;
}

static struct error *take_map(struct recorder *recorder, const struct raw_event *event)
{
	const struct raw_map *map = &event->map;
	struct task_thread *thread;
	struct mapping mapping;
	TRY(tasks_get(&recorder->tasks, event, &thread));
	struct task_process *process = thread->process;
	log_at(LOG_FILES, "process %u maps %#" PRIx64 "-%#" PRIx64 " from %s at offset %#" PRIx64,
	       event->pid, map->start, map->end, map->path, map->file_offset);
	if (jit_code_is_dump(map->path))
		return process->space.jit ? NULL : open_jitdump(recorder, process, map);
	TRY(module_registry_identify(&recorder->modules, process, map, &mapping));
	if (mapping.is_anonymous)
		TRY(expect_perf_map(recorder, process, NO_INDEX));
	return tasks_map(&recorder->tasks, process, mapping, map->file_offset, event->time);
}

/* Within exec and exit, the kernel runs for a process that has no stack. */
static bool has_user_state(struct address_space *space, const struct raw_sample *sample)
{
	if (!sample->registers.known)
		return false;
	return !sample->kernel_depth ||
	       (sample->memory.window_size &&
		address_space_find(space, sample->registers.value[ARCH_PC]));
}

static struct error *unwind_user_stack(struct recorder *recorder, struct address_space *space,
				       const struct raw_sample *sample, struct unwind_stack *out)
{
	if (!has_user_state(space, sample)) {
		*out = (struct unwind_stack){.end = STACK_CUT_NO_USER_STATE};
		return NULL;
	}
	if (sample->is_32bit) {
		recorder->lone_frame =
			(struct unwind_frame){sample->registers.value[ARCH_PC], FRAME_SAMPLED};
		*out = (struct unwind_stack){&recorder->lone_frame, 1, STACK_CUT_32_BIT};
		return NULL;
	}
	return unwinder_unwind(recorder->unwinder, space, &sample->registers, &sample->memory, out);
}

struct error *recorder_unwind(struct recorder *recorder, const struct raw_event *event,
			      struct unwind_stack *out)
{
	struct task_thread *thread;
	TRY(tasks_get(&recorder->tasks, event, &thread));
	struct task_process *process = thread->process;
	if (!process->is_described) {
		TRY(own_inherited_code(recorder, process));
		TRY(tasks_describe(&recorder->tasks, process));
	}
	if (process->space.jit)
		TRY(jit_code_advance(process->space.jit, event->time));
	return unwind_user_stack(recorder, &process->space, &event->sample, out);
}

struct error *recorder_intern(struct recorder *recorder, const struct raw_event *event,
			      const struct unwind_stack *stack, struct profile_sample *out)
{
	struct task_thread *thread;
	TRY(tasks_get(&recorder->tasks, event, &thread));
	*out = (struct profile_sample){.activity.thread = thread->row,
				       .activity.event = event->sample.event,
				       .time = event->time,
				       .weight = event->sample.weight,
				       .cpu = event->sample.cpu};
	return stack_build(&recorder->stacks, thread, stack, &event->sample, &out->activity.stack);
}

struct error *recorder_add(struct recorder *recorder, const struct profile_sample *sample)
{
	struct profile_sample kept = *sample;
	if (recorder->gate && !recorder->gate(recorder->gate_context, &kept))
		return NULL;
	return profile_writer_add_sample(recorder->writer, &kept);
}

static struct error *take_sample(struct recorder *recorder, const struct raw_event *event)
{
	struct profile_sample sample;
	struct unwind_stack stack;
	TRY(recorder_unwind(recorder, event, &stack));
	TRY(recorder_intern(recorder, event, &stack, &sample));
	return recorder_add(recorder, &sample);
}

struct error *recorder_take(struct recorder *recorder, const struct raw_event *event)
{
	struct profile_run *run = &recorder->profile->runs.items[0];
	switch (event->kind) {
	case RAW_FORK:
		return tasks_fork(&recorder->tasks, event);
	case RAW_EXEC:
		log_at(LOG_STEPS, "process %u runs %s", event->pid, event->name);
		return tasks_exec(&recorder->tasks, event);
	case RAW_RENAME:
		return tasks_rename(&recorder->tasks, event);
	case RAW_EXIT:
		tasks_exit(&recorder->tasks, event->tid, event->time);
		break;
	case RAW_MAP:
		return take_map(recorder, event);
	case RAW_SAMPLE:
		return take_sample(recorder, event);
	case RAW_LOST:
		if (!event->lost.are_samples)
			return recorder_note(
				recorder, "lost-mappings", "raise 'ulimit -l'",
				"the kernel dropped records of processes and their libraries, so some names may be missing");
		run->lost_samples += event->lost.count;
		break;
	case RAW_THROTTLED:
		run->throttled_samples += event->lost.count;
		break;
	case RAW_SWITCH:
		break;
	}
	return NULL;
}

struct error *recorder_note(struct recorder *recorder, const char *reason, const char *advice,
			    const char *format, ...)
{
	struct profile *profile = recorder->profile;
	vec_each(earlier, &profile->notes)
		if (text_equal(profile_text(profile, earlier->reason), reason))
			return NULL;
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	return text ? profile_add_note(profile, 0, reason, text, advice) : error_no_memory();
}

struct error *recorder_flush(struct recorder *recorder)
{
	TRY(tasks_name_generated_code(&recorder->tasks));
	return profile_writer_flush(recorder->writer);
}

static struct module *held_module(void *context, uint32_t row)
{
	return module_registry_held(&((struct recorder *)context)->modules, row);
}

static int open_perf_map(void *context, uint32_t process_row)
{
	const struct recorder *recorder = context;
	const struct past_run *past = recorder->modules.past;
	if (past)
		return past->open_perf_map(past->context,
					   recorder->profile->processes.items[process_row].pid);
	return perf_map_homes_open(&recorder->perf_maps, process_row);
}

struct error *recorder_resolve(struct recorder *recorder)
{
	struct resolve_options options = {.settings = recorder->modules.settings,
					  .held_module = held_module,
					  .open_perf_map = open_perf_map,
					  .context = recorder};
	return resolve_profile(recorder->profile, &options);
}
