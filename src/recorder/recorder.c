#include "recorder/recorder.h"

#include "arch/aarch64/abi.h"
#include "base/text/text.h"
#include "os/job/own_job.h"
#include "process/jit_code.h"
#include "recorder/open_regions.h"
#include "recorder/recorder_state.h"

static struct error *process_changed(void *rows, const struct task_process *process)
{
	return profile_rows_update_process(rows, process);
}

static struct error *thread_changed(void *rows, const struct task_thread *thread)
{
	return profile_rows_update_thread(rows, thread);
}

struct error *recorder_new(const struct recorder_options *options, struct recorder **out)
{
	AUTO(recorder_free) struct recorder *recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return error_no_memory();
	recorder->options = *options;
	recorder->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	recorder->tasks = (struct tasks){
		.observer = {.process_changed = process_changed,
			     .thread_changed = thread_changed,
			     .context = &recorder->rows},
		.are_past = options->past,
		.first_rank = options->job ? options->job->rank : NO_INDEX,
	};
	recorder->filter.ranks = options->ranks;
	module_registry_init(&recorder->modules, options->symbols, options->past);
	TRY(sample_unwinder_init(&recorder->unwinder, NULL));
	*out = TAKE(recorder);
	return NULL;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	sample_unwinder_fini(&recorder->unwinder);
	wait_rows_fini(&recorder->waits);
	vec_fini(&recorder->touches);
	teams_fini(&recorder->touch_teams);
	time_ledger_fini(&recorder->ledger);
	teams_fini(&recorder->teams);
	stack_builder_fini(&recorder->stacks);
	profile_rows_fini(&recorder->rows);
	tasks_fini(&recorder->tasks);
	interpreters_fini(&recorder->interpreters);
	module_registry_fini(&recorder->modules);
	nearby_files_fini(&recorder->nearby_files);
	perf_map_folders_fini(&recorder->perf_maps);
	kernel_symbols_fini(&recorder->kernel_symbols);
	free(recorder);
}

static struct error *write_sample(void *context, const struct profile_sample *sample)
{
	struct recorder *recorder = context;
	const struct profile_rows *rows = &recorder->rows;
	if (sample->wait)
		TRY(wait_rows_add(&recorder->waits, sample));
	return rows->writer ? profile_writer_add_sample(rows->writer, sample)
			    : profile_add_samples(rows->profile, sample, 1);
}

static struct ledger_output output_of(struct recorder *recorder)
{
	return (struct ledger_output){recorder->rows.profile, write_sample, recorder};
}

/* The last step of a sample, whose stack is final. */
static struct error *account_for(void *context, const struct profile_sample *sample,
				 uint8_t weight_kind)
{
	struct recorder *recorder = context;
	return time_ledger_takes(sample->activity.state, weight_kind)
		       ? time_ledger_add(&recorder->ledger, sample, weight_kind,
					 output_of(recorder))
		       : write_sample(recorder, sample);
}

/* The same for a touch, whose weight is its place. */
static struct error *place_touch(void *context, const struct profile_sample *sample, uint8_t tag)
{
	(void)tag;
	((struct recorder *)context)->touches.items[sample->weight] = sample->activity;
	return NULL;
}

static struct module *held_module(void *context, uint32_t row)
{
	const struct recorder *recorder = context;
	uint32_t id = id_map_get(&recorder->rows.module_ids, row);
	return id == NO_INDEX ? NULL : module_registry_held(&recorder->modules, id);
}

struct error *recorder_write_to(struct recorder *recorder, struct profile *profile,
				struct profile_writer *writer)
{
	if (profile == recorder->rows.profile) {
		recorder->rows.writer = writer;
		return NULL;
	}
	const struct profile *last = recorder->rows.profile;
	SCOPED(vec_fini) open_regions regions = {0};
	TRY(last ? open_regions_end(recorder->rows.profile, &regions) : NULL);
	// The estimates that it keeps name rows of the last profile.
	recorder->ledger.entries.count = 0;
	wait_rows_fini(&recorder->waits);
	recorder->waits =
		(struct wait_rows){.rows = &recorder->rows, .modules = &recorder->modules};
	profile_rows_fini(&recorder->rows);
	recorder->rows = (struct profile_rows){
		.profile = profile, .writer = writer, .registry = &recorder->modules};
	teams_fini(&recorder->teams);
	recorder->teams = (struct teams){
		.output = {account_for, recorder},
		.stacks = {.profile = profile, .module_of = held_module, .context = recorder}};
	teams_fini(&recorder->touch_teams);
	recorder->touch_teams = recorder->teams;
	recorder->touch_teams.output.write = place_touch;
	stack_builder_fini(&recorder->stacks);
	memset(&recorder->stacks, 0, sizeof(recorder->stacks));
	recorder->stacks.scripts.functions = &recorder->interpreters.functions;
	recorder->stacks.rows = &recorder->rows;
	recorder->stacks.modules = &recorder->modules;
	if (recorder->options.ranks)
		TRY(profile_add_fact(profile, 0, FACT_RECORDED_RANKS, recorder->options.ranks));
	TRY(task_changes_carry_over(recorder));
	return open_regions_begin(&regions, last, &recorder->rows);
}

/* Nearly all samples change nothing that is alive, and so need no lock. */
static struct error *find_process(struct recorder *recorder, const struct raw_event *event,
				  const struct task_process **out)
{
	const struct task_thread *thread = tasks_find_thread(&recorder->tasks, event->tid);
	const struct thread_rows *rows = id_table_get(&recorder->rows.threads, event->tid);
	if (!thread || !rows || thread->process->pid != event->pid ||
	    !rows->process->is_described || !thread->process->is_rank_read ||
	    thread->process->space.jit || thread->process->space.covered.count)
		TRY(task_changes_take(recorder, event));
	*out = tasks_find_process(&recorder->tasks, event->pid);
	return NULL;
}

struct error *recorder_unwind(struct recorder *recorder, const struct raw_event *event,
			      struct unwind_stack *out)
{
	const struct task_process *process;
	TRY(find_process(recorder, event, &process));
	return sample_unwind(&recorder->unwinder, &process->space, &event->sample, out);
}

struct error *recorder_add_scripts(struct recorder *recorder, const struct raw_event *event,
				   struct unwind_stack *stack)
{
	const struct address_space *space = recorder_address_space(recorder, event->pid);
	return stack->may_run_script
		       ? sample_add_scripts(&recorder->unwinder, space, event->tid, stack)
		       : NULL;
}

static void watch_perf_map(struct recorder *recorder, struct perf_map_watch *watch, uint32_t serial,
			   uint64_t time)
{
	if (perf_map_watch_advance(watch, &recorder->perf_maps, serial, time))
		stack_builder_forget_stacks(&recorder->stacks);
	if (watch->size)
		recorder->perf_map_used_at = time;
}

uint64_t recorder_next_batch_at(const struct recorder *recorder, uint64_t now)
{
	bool is_watching =
		recorder->perf_map_used_at && now < recorder->perf_map_used_at + NS_PER_SECOND;
	return is_watching ? now + PERF_MAP_WATCH_INTERVAL_NS : UINT64_MAX;
}

static struct error *find_stack(struct recorder *recorder, const struct task_process *process,
				struct thread_rows *thread, const struct raw_event *event,
				uint32_t *out)
{
	const struct raw_sample *raw = &event->sample;
	if (!profile_state_has_stack(raw->state))
		return profile_intern_root(recorder->rows.profile, STACK_COMPLETE, out);
	if (process->code_owner != NO_INDEX && !process->space.jit)
		watch_perf_map(recorder, &thread->process->perf_map, process->serial, event->time);
	struct unwind_stack stack;
	TRY(sample_unwind(&recorder->unwinder, &process->space, raw, &stack));
	return stack_build(&recorder->stacks, thread, &process->space, &stack, raw, out);
}

static struct error *take_sample(struct recorder *recorder, const struct raw_event *event)
{
	const struct raw_sample *raw = &event->sample;
	struct profile *profile = recorder->rows.profile;
	struct profile_sample sample = {.activity = {.event = raw->event, .state = raw->state},
					.time = event->time,
					.weight = raw->weight,
					.cpu = raw->cpu};
	const struct task_process *process;
	TRY(find_process(recorder, event, &process));
	recorder->vector_lengths |= aarch64_vector_length_bit(&raw->registers);

	bool is_wait = profile_state_is_wait(raw->state);
	if (!sample_filter_keeps(&recorder->filter, process, is_wait, &sample.time,
				 &sample.weight)) {
		if (!is_wait && !raw->event && raw->weight_kind == RAW_WEIGHT_MEASURED &&
		    profile->events.items[0].unit == PROFILE_UNIT_NANOSECONDS)
			recorder->filtered_ns += raw->weight;
		return NULL;
	}

	struct thread_rows *thread = id_table_get(&recorder->rows.threads, event->tid);
	if (!recorder->options.past && raw->state == PROFILE_STATE_RUNNABLE &&
	    !(profile->runs.items[0].flags & PROFILE_RUN_WALL))
		return profile_rows_add_runnable(&recorder->rows, thread, sample.weight);
	if (!recorder->options.past && !is_wait)
		TRY(profile_rows_count_sample(&recorder->rows, thread));
	sample.activity.thread = thread->row;
	TRY(find_stack(recorder, process, thread, event, &sample.activity.stack));
	TRY(profile_intern_string(profile, raw->syscall, &sample.activity.syscall));
	if (recorder->options.has_touches && recorder->has_openmp && !is_wait &&
	    profile_state_has_stack(raw->state))
		TRY(teams_observe(&recorder->touch_teams, &sample));
	if (raw->weight_kind == RAW_WEIGHT_NONE)
		return teams_observe(&recorder->teams, &sample);
	if (raw->wait)
		TRY(wait_rows_tag(&recorder->waits, thread->process, &process->space, raw->wait,
				  &sample));
	return recorder->has_openmp && profile_state_has_stack(raw->state)
		       ? teams_take(&recorder->teams, &sample, raw->weight_kind)
		       : account_for(recorder, &sample, raw->weight_kind);
}

struct error *recorder_hold_touch(struct recorder *recorder, const struct raw_event *event,
				  uint32_t *place, uint32_t *thread_row)
{
	const struct task_process *process;
	TRY(find_process(recorder, event, &process));
	struct thread_rows *thread = id_table_get(&recorder->rows.threads, event->tid);
	struct profile_sample sample = {
		.activity = {.thread = thread->row, .event = event->sample.event},
		.time = event->time,
		.weight = recorder->touches.count};
	*thread_row = thread->row;
	*place = NO_INDEX;
	if (!sample_filter_keeps(&recorder->filter, process, false, &sample.time, &(uint64_t){1}))
		return NULL;
	TRY(find_stack(recorder, process, thread, event, &sample.activity.stack));
	if (!vec_push(&recorder->touches, sample.activity))
		return error_no_memory();
	*place = sample.weight;
	return recorder->has_openmp ? teams_take(&recorder->touch_teams, &sample, 0) : NULL;
}

struct error *recorder_settle_touches(struct recorder *recorder, activity_list *out)
{
	TRY(teams_settle(&recorder->touch_teams));
	*out = recorder->touches;
	recorder->touches = (activity_list){0};
	return NULL;
}

struct error *recorder_add_sample(struct recorder *recorder, const struct profile_sample *sample)
{
	return write_sample(recorder, sample);
}

struct error *recorder_add_time(struct recorder *recorder, uint32_t thread_row, uint64_t time,
				enum profile_state state, uint64_t weight)
{
	struct profile_sample sample = {.activity = {.thread = thread_row, .state = state},
					.time = time,
					.weight = weight,
					.cpu = NO_INDEX};
	TRY(profile_intern_root(recorder->rows.profile, STACK_COMPLETE, &sample.activity.stack));
	return write_sample(recorder, &sample);
}

struct error *recorder_take(struct recorder *recorder, const struct raw_event *event)
{
	struct profile_run *run = &recorder->rows.profile->runs.items[0];
	switch (event->kind) {
	case RAW_SAMPLE:
		return raw_weight_is_touch(event->sample.weight_kind)
			       ? NULL
			       : take_sample(recorder, event);
	case RAW_LOST:
		run->lost_samples += event->lost.are_samples ? event->lost.count : 0;
		return NULL;
	case RAW_THROTTLED:
		run->throttled_samples += event->lost.count;
		return NULL;
	case RAW_SWITCH:
		return NULL;
	default:
		return task_changes_take(recorder, event);
	}
}

struct error *recorder_note(struct recorder *recorder, const char *reason, const char *advice,
			    const char *format, ...)
{
	struct profile *profile = recorder->rows.profile;
	vec_each(earlier, &profile->notes)
		if (text_equal(profile_text(profile, earlier->reason), reason))
			return NULL;
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	return text ? profile_add_note(profile, 0, reason, text, advice) : error_no_memory();
}

static struct error *name_generated_code(struct recorder *recorder, bool is_last)
{
	id_table_each(struct task_process, process, &recorder->tasks.processes) {
		if (!process->space.jit)
			continue;
		pthread_rwlock_wrlock(&recorder->lock);
		struct error *err = jit_code_advance(process->space.jit, process->space.jit->now);
		pthread_rwlock_unlock(&recorder->lock);
		TRY(err ?: profile_rows_name_generated_code(&recorder->rows, process, is_last));
	}
	return NULL;
}

struct error *recorder_flush(struct recorder *recorder)
{
	TRY(teams_settle(&recorder->teams));
	TRY(time_ledger_settle(&recorder->ledger, output_of(recorder)));
	wait_rows_settle(&recorder->waits);
	TRY(name_generated_code(recorder, false));
	return recorder->rows.writer ? profile_writer_flush_marked(recorder->rows.writer) : NULL;
}

static int open_perf_map(const struct recorder *recorder, uint32_t process_row)
{
	const struct past_run *past = recorder->options.past;
	if (past)
		return past->open_perf_map(
			past->context, recorder->rows.profile->processes.items[process_row].pid);
	return perf_map_folders_open(&recorder->perf_maps,
				     id_map_get(&recorder->rows.process_serials, process_row));
}

struct error *recorder_prepare_naming(struct recorder *recorder, struct naming *out)
{
	struct profile *profile = recorder->rows.profile;
	*out = (struct naming){.profile = profile,
			       .settings = recorder->options.symbols,
			       .vector_bits = aarch64_vector_bits(recorder->vector_lengths),
			       .kernel_symbols = &recorder->kernel_symbols};
	TRY(teams_settle(&recorder->teams));
	TRY(name_generated_code(recorder, true));
	TRY(wait_rows_name_locks(&recorder->waits));
	if (!vec_reserve(&out->sources, profile->modules.count))
		return error_no_memory();
	vec_each(module, &profile->modules) {
		bool is_generated =
			module->kind == PROFILE_MODULE_ANONYMOUS && module->process != NO_INDEX;
		struct held_source source = {
			.module = held_module(recorder, out->sources.count),
			.perf_map_fd =
				is_generated ? open_perf_map(recorder, module->process) : -1};
		out->sources.items[out->sources.count++] = source;
	}
	return NULL;
}

struct error *recorder_resolve(struct recorder *recorder)
{
	SCOPED(naming_fini) struct naming naming = {0};
	return recorder_prepare_naming(recorder, &naming) ?: naming_run(&naming);
}

bool recorder_take_resume_request(struct recorder *recorder)
{
	bool has_request = recorder->has_resume_request;
	recorder->has_resume_request = false;
	return has_request;
}

void recorder_await_resume(struct recorder *recorder, bool awaits)
{
	recorder->filter.awaits_resume = awaits;
}

uint64_t recorder_filtered_ns(const struct recorder *recorder)
{
	return recorder->filtered_ns;
}

uint64_t recorder_thread_start(const struct recorder *recorder, uint32_t tid)
{
	const struct task_thread *thread = tasks_find_thread(&recorder->tasks, tid);
	return thread ? thread->start_time : 0;
}

bool recorder_list_team_leaders(const struct recorder *recorder, uint64_t time, task_list *out)
{
	if (!recorder->has_openmp)
		return true;
	id_table_each(struct task_thread, thread, &recorder->tasks.threads) {
		const struct thread_rows *rows = id_table_get(&recorder->rows.threads, thread->tid);
		if (rows && teams_is_leading(&recorder->teams, rows->row, time) &&
		    !vec_push(out, (struct task_id){thread->process->pid, thread->tid}))
			return false;
	}
	return true;
}

bool recorder_has_thread(const struct recorder *recorder, uint32_t tid)
{
	return tasks_find_thread(&recorder->tasks, tid);
}

uint32_t recorder_thread_count(const struct recorder *recorder)
{
	return recorder->tasks.threads.entries.count;
}

uint64_t recorder_mapping_count(const struct recorder *recorder)
{
	return recorder->tasks.mapping_count;
}

const struct address_space *recorder_address_space(const struct recorder *recorder, uint32_t pid)
{
	const struct task_process *process = tasks_find_process(&recorder->tasks, pid);
	return process ? &process->space : NULL;
}

bool recorder_list_processes(const struct recorder *recorder, pid_list *out)
{
	id_table_each(struct task_process, process, &recorder->tasks.processes)
		if (!vec_push(out, process->pid))
			return false;
	return true;
}

bool recorder_list_threads(const struct recorder *recorder, task_list *out)
{
	id_table_each(struct task_thread, thread, &recorder->tasks.threads)
		if (!vec_push(out, (struct task_id){thread->process->pid, thread->tid}))
			return false;
	return true;
}

struct error *recorder_init_unwinder(const struct recorder *recorder,
				     struct sample_unwinder *unwinder)
{
	return sample_unwinder_init(unwinder, &recorder->unwinder);
}

bool recorder_try_lock_spaces(struct recorder *recorder)
{
	return pthread_rwlock_tryrdlock(&recorder->lock) == 0;
}

void recorder_unlock_spaces(struct recorder *recorder)
{
	pthread_rwlock_unlock(&recorder->lock);
}
