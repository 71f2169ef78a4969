#include "sampling/memory/memory_sampler.h"

#include "base/text/number_list.h"
#include "sampling/memory/first_touch.h"
#include "sampling/memory/size_log.h"
#include "sampling/memory/unread_touches.h"

/* The interval of a process doubles while its size stays the same. A few processes are looked at
 * sooner than that if the recorder is awake anyway. */
static const uint64_t shortest_look_ns = 8 * NS_PER_MS, usual_look_ns = 30 * NS_PER_MS,
		      longest_look_ns = 1000 * NS_PER_MS;

// Until its exec, the child of vfork shows its parent's memory.
static const uint64_t fork_delay_ns = 30 * NS_PER_MS;

enum {
	FEW_PROCESSES = 16,
	// Rows are this part of the run's age apart. A report of a job holds those of all ranks.
	ROWS_IN_AGE = 512,
	ROWS_IN_AGE_IN_JOB = 32,
	LAUNCHER_GROWTH = 512 << 10, // between our look at it and its exec
};

struct watched {
	uint32_t row, thread; // its own, and its first thread's
	uint64_t looked_at, due_at, interval_ns;
	uint64_t old_peak; // from before we attached; UINT64_MAX until the first look
	struct resident_size reading;
	uint64_t read_at; // 0 once the reading has been taken in
	struct size_log log;
	struct first_touch memory;
};

struct memory_sampler {
	struct sampler base;
	const struct sampler_host *host;
	struct id_table living, ended; // by row
	uint32_t threads_seen, processes_seen;
	uint32_t forked_row; // that the latest fork made
	bool is_attaching;   // to the processes that the profile begins with
	uint64_t next_round_at;
	struct allowance looks, checks;

	uint32_t launched_row; // its latest image
	bool has_descendants;
	uint64_t launcher_size, largest_peak;

	uint16_t first_event;
	VEC(struct touch_site) sites; // of the touches that the recorder holds
};

static void forget(struct id_table *table, struct watched *process)
{
	id_table_remove(table, process->row);
	first_touch_fini(&process->memory);
	free(process);
}

static void memory_free(struct sampler *base)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	id_table_each(struct watched, process, &sampler->living)
		forget(&sampler->living, process);
	id_table_each(struct watched, process, &sampler->ended)
		forget(&sampler->ended, process);
	id_table_fini(&sampler->living);
	id_table_fini(&sampler->ended);
	vec_fini(&sampler->sites);
	free(sampler);
}

static const struct profile_process *row_of(const struct memory_sampler *sampler,
					    const struct watched *process)
{
	return &sampler->host->profile->processes.items[process->row];
}

static bool is_wanted(const struct memory_sampler *sampler, const struct watched *process)
{
	const char *ranks = sampler->host->options->ranks;
	uint32_t rank = row_of(sampler, process)->rank;
	return !ranks || rank == NO_INDEX || number_list_has(ranks, rank);
}

static struct error *watch(struct memory_sampler *sampler, uint32_t row, uint32_t thread)
{
	const struct profile_process *own = &sampler->host->profile->processes.items[row];
	enum process_origin origin = row == sampler->forked_row ? ORIGIN_FORK : ORIGIN_EXEC;
	if (own->pid == (uint32_t)sampler->host->launch->pid)
		origin = ORIGIN_EXEC;
	if (sampler->is_attaching)
		origin = ORIGIN_ATTACH;
	struct watched *process = id_table_add(&sampler->living, row, sizeof(*process));
	if (!process)
		return error_no_memory();
	uint64_t delay_ns = origin == ORIGIN_FORK ? fork_delay_ns : shortest_look_ns / 2;
	*process =
		(struct watched){.row = row,
				 .thread = thread,
				 .looked_at = own->start_time,
				 .due_at = origin == ORIGIN_ATTACH ? 0 : own->start_time + delay_ns,
				 .old_peak = origin == ORIGIN_ATTACH ? UINT64_MAX : 0};
	first_touch_init(&process->memory, origin);
	if (own->pid == (uint32_t)sampler->host->launch->pid)
		sampler->launched_row = row;
	else
		sampler->has_descendants = true;
	return NULL;
}

/* A process's first thread follows it at once. */
static struct error *watch_new_processes(struct memory_sampler *sampler)
{
	const struct profile *profile = sampler->host->profile;
	for (; sampler->threads_seen < profile->threads.count; sampler->threads_seen++) {
		uint32_t row = profile->threads.items[sampler->threads_seen].process;
		if (row < sampler->processes_seen)
			continue;
		sampler->processes_seen = row + 1;
		TRY(watch(sampler, row, sampler->threads_seen));
	}
	return NULL;
}

static struct error *memory_start(struct sampler *base)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	TRY(watch_new_processes(sampler));
	sampler->is_attaching = false;
	return NULL;
}

static struct error *take_touch(struct memory_sampler *sampler, const struct raw_event *event)
{
	const struct raw_sample *raw = &event->sample;
	struct touch touch = {.time = event->time, .page = raw->data_addr / getpagesize()};
	TRY(recorder_hold_touch(sampler->host->recorder, event, &touch.place, &touch.thread));
	if (touch.place == NO_INDEX)
		return NULL;
	struct touch_site site = {.data_addr = raw->data_addr,
				  .runtime_addr = raw->registers.value[ARCH_PC],
				  .is_unread = raw->weight_kind == RAW_WEIGHT_TOUCH_UNREAD};
	if (!vec_push(&sampler->sites, site))
		return error_no_memory();
	TRY(watch_new_processes(sampler));
	struct watched *process = id_table_get(
		&sampler->living, sampler->host->profile->threads.items[touch.thread].process);
	if (!process)
		return NULL;
	process->due_at = MIN(process->due_at, process->looked_at + shortest_look_ns);
	return first_touch_add(&process->memory, touch, raw);
}

static struct error *take_fork(struct memory_sampler *sampler, const struct raw_event *event)
{
	if (event->pid == event->parent.pid)
		return NULL;
	TRY(watch_new_processes(sampler));
	if (sampler->host->options->memory)
		id_table_each(struct watched, process, &sampler->living)
			process->memory.account.may_share |=
				row_of(sampler, process)->pid == event->parent.pid;
	sampler->forked_row = sampler->host->profile->processes.count;
	return NULL;
}

static struct error *memory_observe(struct sampler *base, const struct raw_event *event)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	if (event->kind == RAW_SAMPLE)
		return take_touch(sampler, event);
	return event->kind == RAW_FORK ? take_fork(sampler, event) : NULL;
}

static struct error *log_size(struct memory_sampler *sampler, struct watched *process,
			      uint64_t time, uint64_t bytes, enum profile_size_kind kind)
{
	struct profile *profile = sampler->host->profile;
	const struct profile_run *run = &profile->runs.items[0];
	uint64_t spacing_ns = clock_excess(time, run->start_time) /
			      (run->job_size > 1 ? ROWS_IN_AGE_IN_JOB : ROWS_IN_AGE);
	sampler->largest_peak = MAX(sampler->largest_peak, bytes);
	struct profile_size size = {
		.time = time, .bytes = bytes, .process = process->row, .kind = kind};
	return size_log_add(&process->log, profile, size, spacing_ns);
}

static struct error *take_reading(struct memory_sampler *sampler, struct watched *process,
				  struct allowance *checks)
{
	struct resident_size size = process->reading;
	uint64_t time = process->read_at, ended_at = row_of(sampler, process)->end_time;
	process->read_at = 0;
	// After an exec, it is the next image's.
	if (!time || (ended_at && ended_at < time))
		return NULL;
	if (process->old_peak == UINT64_MAX)
		process->old_peak = size.peak;
	if (size.peak > MAX(MAX(process->old_peak, process->log.peak), size.now))
		TRY(log_size(sampler, process, process->looked_at / 2 + time / 2, size.peak,
			     PROFILE_SIZE_PEAK));
	if (sizes_differ(size.now, process->log.latest.bytes))
		process->interval_ns = shortest_look_ns;
	process->looked_at = time;
	process->due_at = time + process->interval_ns;
	TRY(log_size(sampler, process, time, size.now, PROFILE_SIZE_SEEN));
	return sampler->host->options->memory && !ended_at
		       ? first_touch_look(&process->memory, row_of(sampler, process)->pid, size,
					  process->log.peak, time, checks)
		       : NULL;
}

static bool is_due(const struct memory_sampler *sampler, const struct watched *process,
		   uint64_t now)
{
	return now >= process->due_at || (sampler->living.entries.count <= FEW_PROCESSES &&
					  now >= process->looked_at + usual_look_ns);
}

static struct error *look(struct memory_sampler *sampler, uint64_t now, bool is_last)
{
	uint64_t began = allowance_begin();
	uint64_t longest_ns =
		MAX(longest_look_ns, sampler->living.entries.count * shortest_look_ns);
	bool has_read = false;
	id_table_each(struct watched, process, &sampler->living) {
		const struct profile_process *row = row_of(sampler, process);
		if (row->end_time || (!is_last && !is_due(sampler, process, now)))
			continue;
		process->interval_ns =
			MIN(MAX(2 * process->interval_ns, shortest_look_ns), longest_ns);
		process->due_at = now + process->interval_ns;
		if (is_wanted(sampler, process) && resident_size_read(row->pid, &process->reading))
			process->read_at = clock_now();
		has_read |= process->read_at != 0;
	}
	allowance_spend(&sampler->looks, began);
	if (!has_read)
		return NULL;
	// For the execs and the touches that came before the readings.
	TRY(sampler->host->catch_up(sampler->host->sink.context));
	id_table_each(struct watched, process, &sampler->living)
		TRY(take_reading(sampler, process, is_last ? NULL : &sampler->checks));
	return NULL;
}

static struct error *retire(struct memory_sampler *sampler, struct watched *process)
{
	struct watched *copy = id_table_add(&sampler->ended, process->row, sizeof(*copy));
	if (!copy)
		return error_no_memory();
	*copy = *process;
	id_table_remove(&sampler->living, process->row);
	free(process);
	return NULL;
}

static struct error *memory_work(struct sampler *base)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	uint64_t now = clock_now();
	if (now < sampler->next_round_at) {
		if (sampler->processes_seen < sampler->host->profile->processes.count)
			base->wake_at = sampler->next_round_at;
		return NULL;
	}
	TRY(watch_new_processes(sampler));
	TRY(look(sampler, now, false));
	TRY(watch_new_processes(sampler));
	sampler->next_round_at =
		MAX(now + shortest_look_ns / 2, allowance_opens_at(&sampler->looks));
	base->wake_at = NEVER;
	id_table_each(struct watched, process, &sampler->living) {
		if (row_of(sampler, process)->end_time)
			TRY(retire(sampler, process));
		else
			base->wake_at =
				MIN(base->wake_at, MAX(process->due_at, sampler->next_round_at));
	}
	return NULL;
}

static struct error *settle_touches(struct memory_sampler *sampler)
{
	SCOPED(vec_fini) activity_list stacks = {0};
	TRY(recorder_settle_touches(sampler->host->recorder, &stacks));
	if (!stacks.count)
		return NULL;
	TRY(unread_touches_fill(&stacks, sampler->sites.items));
	sampler->sites.count = 0;
	id_table_each(struct watched, process, &sampler->living)
		first_touch_settle(&process->memory, &stacks);
	id_table_each(struct watched, process, &sampler->ended)
		first_touch_settle(&process->memory, &stacks);
	return NULL;
}

static uint64_t end_of(const struct memory_sampler *sampler, const struct watched *process)
{
	return row_of(sampler, process)->end_time ?: process->looked_at;
}

static struct error *write_out(struct memory_sampler *sampler, struct watched *process,
			       bool is_peak_final)
{
	const struct sampler_host *host = sampler->host;
	TRY(size_log_flush(&process->log, host->profile));
	struct first_touch_ending ending = {.time = end_of(sampler, process),
					    .peak = process->log.peak,
					    .is_peak_final = is_peak_final ||
							     !row_of(sampler, process)->end_time,
					    .thread = process->thread,
					    .first_event = sampler->first_event};
	if (host->options->memory && is_wanted(sampler, process))
		TRY(first_touch_write(&process->memory, ending, host->profile, host->recorder));
	forget(&sampler->ended, process);
	return NULL;
}

static struct error *memory_flush(struct sampler *base)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	TRY(settle_touches(sampler));
	id_table_each(struct watched, process, &sampler->ended)
		if (process->row != sampler->launched_row)
			TRY(write_out(sampler, process, false));
	return NULL;
}

/* wait4 gives the largest peak of any image of the program, ours before the exec included, and of
 * the descendants that it waited for. It does not say whose that was. */
static struct error *end_launched(struct memory_sampler *sampler, struct watched *process)
{
	const struct launch *launch = sampler->host->launch;
	uint64_t peak = launch->has_ended ? (uint64_t)launch->usage.ru_maxrss * 1024 : 0;
	uint64_t time = process->looked_at / 2 + end_of(sampler, process) / 2;
	bool is_news = peak > MAX(sampler->largest_peak, sampler->launcher_size);
	if (is_news && !sampler->has_descendants)
		TRY(log_size(sampler, process, time, peak, PROFILE_SIZE_PEAK));
	struct profile_size family = {
		.time = time, .bytes = peak, .process = process->row, .kind = PROFILE_SIZE_FAMILY};
	if (is_news && sampler->has_descendants && !sampler->host->options->ranks &&
	    !vec_push(&sampler->host->profile->sizes, family))
		return error_no_memory();
	return write_out(sampler, process, peak && peak <= process->log.peak);
}

static struct error *memory_leave_profile(struct sampler *base)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	TRY(watch_new_processes(sampler));
	TRY(look(sampler, clock_now(), true));
	id_table_each(struct watched, process, &sampler->living)
		TRY(retire(sampler, process));
	TRY(memory_flush(base));
	struct watched *launched = id_table_get(&sampler->ended, sampler->launched_row);
	return launched ? end_launched(sampler, launched) : NULL;
}

static struct error *memory_enter_profile(struct sampler *base)
{
	struct memory_sampler *sampler = (struct memory_sampler *)base;
	sampler->threads_seen = sampler->processes_seen = 0;
	sampler->forked_row = sampler->launched_row = NO_INDEX;
	sampler->is_attaching = true;
	base->wake_at = 0;
	return memory_start(base);
}

struct error *memory_sampler_new(const struct sampler_host *host, struct sampler **out)
{
	static const struct sampler_ops ops = {.free = memory_free,
					       .start = memory_start,
					       .observe = memory_observe,
					       .work = memory_work,
					       .flush = memory_flush,
					       .leave_profile = memory_leave_profile,
					       .enter_profile = memory_enter_profile,
					       .finish = memory_leave_profile};
	struct memory_sampler *sampler = malloc(sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	struct resident_size launcher = {0};
	if (host->launch->pid)
		resident_size_read(host->launch->pid, &launcher);
	*sampler = (struct memory_sampler){.base = {&ops, 0},
					   .host = host,
					   .looks = {.one_in = 200, .burst_ns = 10 * NS_PER_MS},
					   .checks = {.one_in = 50, .burst_ns = 100 * NS_PER_MS},
					   .is_attaching = !host->launch->pid,
					   .forked_row = NO_INDEX,
					   .launched_row = NO_INDEX,
					   .launcher_size = launcher.peak + LAUNCHER_GROWTH,
					   .first_event = host->events->count};
	*out = &sampler->base;
	return NULL;
}
