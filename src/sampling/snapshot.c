#include "sampling/snapshot.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "os/own_process.h"
#include "os/process_access.h"
#include "recorder/proc_scan.h"
#include "sampling/permissions.h"
#include "sampling/run_totals.h"
#include "sampling/sampler_set.h"
#include "sampling/sleeper.h"

static const uint64_t period_ns = 500 * NS_PER_US;

// For a better stack than a cut one, and for the next thread to give any.
static const uint64_t short_patience_ns = 40 * NS_PER_MS, long_patience_ns = 600 * NS_PER_MS;

// Heavy enough for any object to be given its name: see recorder/wait_rows.h.
static const uint64_t wait_weight_ns = NS_PER_SECOND;

struct taker {
	struct snapshot *snapshot;
	struct record_options reading, sampling;
	struct recorder *recorder;
	struct sampler_set *samplers;
	struct launch nothing_launched;
	int epoll_fd;
	uint32_t unstopped_pid;
	struct id_map places;  // by thread id
	VEC(uint32_t) holders; // by place: a thread id, or 0
	VEC(uint32_t) best;    // by place: one of the profile's totals, or NO_INDEX
};

static void taker_fini(struct taker *taker)
{
	sampler_set_free(taker->samplers);
	recorder_free(taker->recorder);
	close_at(&taker->epoll_fd);
	id_map_fini(&taker->places);
	vec_fini(&taker->holders);
	vec_fini(&taker->best);
}

void snapshot_fini(struct snapshot *snapshot)
{
	profile_free(snapshot->profile);
	vec_fini(&snapshot->threads);
}

static struct task_id id_of(const struct taker *taker, uint32_t place)
{
	const struct profile *profile = taker->snapshot->profile;
	const struct profile_thread *row =
		&profile->threads.items[taker->snapshot->threads.items[place].row];
	return (struct task_id){profile->processes.items[row->process].pid, row->tid};
}

static struct error *take_event(void *recorder, const struct raw_event *event)
{
	return recorder_take(recorder, event);
}

static struct error *list_threads(struct taker *taker)
{
	struct snapshot *snapshot = taker->snapshot;
	struct proc_scan scan = {.known = taker->recorder, .sink = {take_event, taker->recorder}};
	vec_each(pid, &taker->reading.pids)
		TRY(proc_scan_process(&scan, *pid));
	vec_each(row, &snapshot->profile->threads) {
		struct thread_snapshot thread = {.row = snapshot->threads.count,
						 .waits_for = NO_INDEX,
						 .deadlock = NO_INDEX};
		if (!id_map_set(&taker->places, row->tid, thread.row) ||
		    !vec_push(&snapshot->threads, thread) || !vec_push(&taker->holders, 0) ||
		    !vec_push(&taker->best, NO_INDEX))
			return error_no_memory();
	}
	return NULL;
}

static struct error *read_if_blocked(struct taker *taker, uint32_t place)
{
	struct thread_snapshot *thread = &taker->snapshot->threads.items[place];
	struct task_id id = id_of(taker, place);
	SCOPED(sleeper_close) struct sleeper sleeper = sleeper_named(id.pid, id.tid);
	struct sampler_host host = {.options = &taker->reading, .recorder = taker->recorder};
	struct live_stack stack;
	enum sleeper_state found;
	TRY(sleeper_read(&host, &sleeper, &stack, &found));
	if (found == SLEEPER_AWAKE)
		return NULL;
	// The state costs a quarter of all this, and only tells whether the process is stopped.
	bool goes_without_saying = found == SLEEPER_READ && id.pid == taker->unstopped_pid;
	char state = goes_without_saying ? 'S' : procfs_thread_state(id.pid, id.tid);
	taker->unstopped_pid = state == 'S' ? id.pid : taker->unstopped_pid;
	bool is_stopped = state == 'T' || state == 't';
	if (found == SLEEPER_READ || is_stopped)
		thread->state = is_stopped ? THREAD_STOPPED : THREAD_BLOCKED;
	if (found != SLEEPER_READ) {
		thread->state = procfs_state_has_ended(state) ? THREAD_ENDED : thread->state;
		thread->why_unread = procfs_state_has_ended(state) ? "it has ended"
				     : is_stopped		   ? "a debugger holds it"
								   : NULL;
		return NULL;
	}
	thread->runs = sleeper.sched.runs;
	taker->holders.items[place] =
		stack.wait.object.has_time_limit ? 0 : stack.wait.object.holder_tid;
	stack.event.sample.weight = wait_weight_ns;
	return recorder_take(taker->recorder, &stack.event);
}

static bool is_whole(const struct profile *profile, uint32_t total)
{
	struct profile_stack stack =
		profile->stacks.items[profile->totals.items[total].activity.stack];
	while (stack.parent != NO_INDEX)
		stack = profile->stacks.items[stack.parent];
	return stack.end == STACK_COMPLETE;
}

/* The one that was read while it was blocked; else the first whole one; else any. */
static void choose_stacks(struct taker *taker)
{
	const struct profile *profile = taker->snapshot->profile;
	for (uint32_t total = 0; total < profile->totals.count; total++) {
		struct profile_activity activity = profile->totals.items[total].activity;
		if (activity.thread >= taker->best.count ||
		    !profile_state_has_stack(activity.state))
			continue;
		uint32_t *best = &taker->best.items[activity.thread];
		if (activity.state == PROFILE_STATE_BLOCKED ||
		    (taker->snapshot->threads.items[activity.thread].state == THREAD_RUNNING &&
		     (*best == NO_INDEX ||
		      (!is_whole(profile, *best) && is_whole(profile, total)))))
			*best = total;
	}
}

/* Reads what it can, and lists the threads that still lack a stack, or a whole one. */
static struct error *look(struct taker *taker, task_list *without_stack, uint32_t *cut_count)
{
	const struct snapshot *snapshot = taker->snapshot;
	without_stack->count = *cut_count = 0;
	choose_stacks(taker);
	for (uint32_t place = 0; place < snapshot->threads.count; place++) {
		const struct thread_snapshot *thread = &snapshot->threads.items[place];
		uint32_t best = taker->best.items[place];
		if (best == NO_INDEX && !thread->why_unread)
			TRY(read_if_blocked(taker, place));
		if (thread->state != THREAD_RUNNING || thread->why_unread)
			continue;
		if (best != NO_INDEX)
			*cut_count += !is_whole(snapshot->profile, best);
		else if (!vec_push(without_stack, id_of(taker, place)))
			return error_no_memory();
	}
	choose_stacks(taker);
	return NULL;
}

static struct error *start_samplers(struct taker *taker, const task_list *threads)
{
	sigset_t wake_up;
	sigemptyset(&wake_up);
	sigaddset(&wake_up, SIGNAL_FROM_DESCRIPTOR);
	sigprocmask(SIG_BLOCK, &wake_up, NULL);
	own_process_prepare_to_record();
	AUTO(error_free) struct error *refusal = permission_for_copy();
	taker->sampling.sampler = refusal ? SAMPLER_STOP : SAMPLER_PREEMPT;
	if ((taker->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return error_system(errno, "epoll");
	TRY(sampler_set_new(&taker->sampling, taker->recorder, taker->snapshot->profile,
			    &taker->nothing_launched, taker->epoll_fd, &taker->samplers));
	return sampler_set_start(taker->samplers, threads);
}

static struct error *sample_the_rest(struct taker *taker, task_list *without_stack)
{
	AUTO(error_free) struct error *err = start_samplers(taker, without_stack);
	if (err && err->code == ERROR_UNSUPPORTED) {
		vec_each(thread, &taker->snapshot->threads)
			thread->why_unread = thread->why_unread ?: "perf_event is denied";
		return recorder_flush(taker->recorder);
	}
	TRY(TAKE(err));
	uint64_t progress_at = clock_now();
	for (uint32_t cut_count = 0;
	     (without_stack->count || cut_count) &&
	     clock_now() <
		     progress_at + (without_stack->count ? long_patience_ns : short_patience_ns);) {
		uint32_t before = without_stack->count;
		epoll_wait(taker->epoll_fd, &(struct epoll_event){0}, 1, 1);
		// As if for a tripwire, since the threads may be bound to other CPUs than we are.
		sampler_set_take_signal(taker->samplers);
		TRY(sampler_set_work(taker->samplers));
		// These let go of cut stacks and of estimates of the kernel's callers.
		if (clock_now() > progress_at + short_patience_ns / 2)
			TRY(sampler_set_flush(taker->samplers));
		TRY(recorder_flush(taker->recorder));
		TRY(look(taker, without_stack, &cut_count));
		progress_at = without_stack->count < before ? clock_now() : progress_at;
	}
	TRY(sampler_set_finish(taker->samplers));
	TRY(recorder_flush(taker->recorder));
	choose_stacks(taker);
	return NULL;
}

static bool has_stayed(const struct taker *taker, uint32_t place)
{
	struct task_id id = id_of(taker, place);
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(id.pid, id.tid, "schedstat");
	struct schedstat now;
	return schedstat_read(&file, &now) &&
	       now.runs == taker->snapshot->threads.items[place].runs &&
	       procfs_thread_state(id.pid, id.tid) != 'R';
}

/* Threads were read one after another, so a cycle counts only if none of them has run since. */
static struct error *find_deadlocks(const struct taker *taker)
{
	struct thread_snapshot *threads = taker->snapshot->threads.items;
	uint32_t count = taker->snapshot->threads.count;
	AUTO(free) uint32_t *reached_from = calloc(count + 1ULL, sizeof(*reached_from));
	if (!reached_from)
		return error_no_memory();
	for (uint32_t place = 0; place < count; place++)
		if (taker->holders.items[place])
			threads[place].waits_for =
				id_map_get(&taker->places, taker->holders.items[place]);
	for (uint32_t start = 0; start < count; start++) {
		uint32_t at = start;
		for (; at != NO_INDEX && !reached_from[at]; at = threads[at].waits_for)
			reached_from[at] = start + 1;
		if (at == NO_INDEX || reached_from[at] != start + 1)
			continue;
		uint32_t first = at, member = at;
		bool is_certain = true;
		do {
			is_certain &= has_stayed(taker, member);
			first = MIN(first, member);
		} while ((member = threads[member].waits_for) != at);
		for (; is_certain && threads[member].deadlock == NO_INDEX;
		     member = threads[member].waits_for)
			threads[member].deadlock = first;
	}
	return NULL;
}

static struct error *keep_chosen_totals(const struct taker *taker)
{
	struct profile *profile = taker->snapshot->profile;
	SCOPED(vec_fini) __typeof__(profile->totals) all = profile->totals;
	profile->totals = (__typeof__(all)){0};
	vec_each(thread, &taker->snapshot->threads) {
		uint32_t best = taker->best.items[thread->row];
		if (best != NO_INDEX && !vec_push(&profile->totals, all.items[best]))
			return error_no_memory();
		if (best == NO_INDEX && !thread->why_unread)
			thread->why_unread = "it stayed in the kernel, or got no CPU";
	}
	profile_drop_indices(profile);
	return NULL;
}

struct error *snapshot_take(struct snapshot *snapshot, const struct record_options *options)
{
	SCOPED(taker_fini)
	struct taker taker = {.snapshot = snapshot, .sampling = *options, .epoll_fd = -1};
	taker.sampling.period_ns = period_ns;
	taker.reading = taker.sampling;
	taker.reading.wall = true;
	vec_each(pid, &options->pids)
		TRY(process_access_check(*pid) ?: permission_for_wall(*pid));
	TRY(profile_new(&snapshot->profile));
	TRY(run_totals_begin(snapshot->profile, &taker.sampling));
	TRY(recorder_new(&(struct recorder_options){.symbols = options->symbols}, &taker.recorder));
	TRY(recorder_write_to(taker.recorder, snapshot->profile, NULL));
	TRY(list_threads(&taker));
	SCOPED(vec_fini) task_list without_stack = {0};
	TRY(look(&taker, &without_stack, &(uint32_t){0}));
	TRY(find_deadlocks(&taker));
	TRY(without_stack.count ? sample_the_rest(&taker, &without_stack)
				: recorder_flush(taker.recorder));
	choose_stacks(&taker);
	sampler_set_free(TAKE(taker.samplers));
	TRY(keep_chosen_totals(&taker));
	if (!snapshot->profile->totals.count)
		vec_each(pid, &options->pids)
			if (!procfs_is_alive(*pid))
				return error_new(ERROR_NOT_FOUND, "process %u has ended", *pid);
	return recorder_resolve(taker.recorder);
}
