#include "sampling/ptrace/task_poller.h"

#include "base/clock.h"
#include "base/text/text.h"
#include "recorder/proc_scan.h"

enum { IDLE_LOOKS_PER_TICK = 16 };

static const uint64_t lately_ns = 50 * NS_PER_MS, brief_ns = 2 * NS_PER_MS;

// Of the scheduler's count behind a running thread.
static const uint64_t longest_lag_ns = 20 * NS_PER_MS;

void task_poller_init(struct task_poller *poller, const struct recorder *known,
		      struct raw_sink sink)
{
	*poller = (struct task_poller){.known = known, .sink = sink};
	task_finder_init(&poller->finder);
}

static void forget(struct task_poller *poller, struct polled_thread *thread)
{
	thread_file_close(&thread->stat_file);
	thread_file_close(&thread->schedstat_file);
	saved_sample_fini(&thread->sampling.in_call);
	id_table_remove(&poller->threads, thread->tid);
	free(thread);
}

void task_poller_fini(struct task_poller *poller)
{
	id_table_each(struct polled_thread, thread, &poller->threads)
		forget(poller, thread);
	id_table_fini(&poller->threads);
	task_finder_fini(&poller->finder);
}

static struct error *emit(struct task_poller *poller, const struct polled_thread *thread,
			  struct raw_event event)
{
	event.pid = thread->pid;
	event.tid = thread->tid;
	return poller->sink.take ? poller->sink.take(poller->sink.context, &event) : NULL;
}

static struct polled_thread *add_thread(struct task_poller *poller, uint32_t pid, uint32_t tid)
{
	struct polled_thread *thread = id_table_get(&poller->threads, tid);
	if (thread)
		forget(poller, thread);
	thread = id_table_add(&poller->threads, tid, sizeof(*thread));
	if (!thread)
		return NULL;
	uint64_t now = clock_now();
	*thread = (struct polled_thread){
		.pid = pid,
		.tid = tid,
		.stat_file = thread_file_named(pid, tid, "stat"),
		.schedstat_file = thread_file_named(pid, tid, "schedstat"),
		.found_at = now,
		.looked_at = now,
		.ran_at = now,
		.is_running = true,
		.sampling.running_since = now,
	};
	thread_file_read_stat(&thread->stat_file, &thread->stat);
	return thread;
}

static void count_from_now(struct polled_thread *thread)
{
	struct thread_sampling *own = &thread->sampling;
	own->sched_at_visit = own->sched_at_weighing = thread->sched;
	own->accounted_ns = thread->sched.cpu_ns;
	own->runnable_ns = thread->sched.waiting_ns;
	own->user_ns = thread->stat.user_ns;
	own->system_ns = thread->stat.system_ns;
}

static void forgo_past_time(struct polled_thread *thread)
{
	schedstat_read(&thread->schedstat_file, &thread->sched);
	thread->counted_at = clock_now();
	count_from_now(thread);
}

struct error *task_poller_follow(struct task_poller *poller, uint32_t pid, uint32_t tid)
{
	struct polled_thread *thread = add_thread(poller, pid, tid);
	if (!thread)
		return error_no_memory();
	forgo_past_time(thread);
	return NULL;
}

static struct error *follow_new(struct task_poller *poller, bool thoroughly, uint64_t tick_began_at)
{
	SCOPED(vec_fini) task_list found = {0};
	if (poller->sink.take)
		TRY(task_finder_look(&poller->finder, poller->known, thoroughly, &found));
	vec_each(task, &found) {
		struct polled_thread *thread = add_thread(poller, task->pid, task->tid);
		if (!thread)
			return error_no_memory();
		if (procfs_state_has_ended(thread->stat.state)) {
			forget(poller, thread);
			continue;
		}
		// A new leader of a known process is an old thread after an exec. Any other was
		// born since the last tick, and all its CPU time is ours.
		if (task->tid == task->pid && recorder_address_space(poller->known, task->pid))
			forgo_past_time(thread);
		else
			thread->sampling.running_since = tick_began_at;
		TRY(proc_scan_announce_thread(task->pid, task->tid, poller->sink));
	}
	return NULL;
}

bool task_poller_count(struct task_poller *poller, struct polled_thread *thread)
{
	uint64_t before_ns = thread->sched.cpu_ns;
	if (!schedstat_read(&thread->schedstat_file, &thread->sched))
		return false;
	// After an exec from another thread, the leader's id is that thread's.
	uint64_t now = clock_now(), most_ns = now - thread->counted_at + longest_lag_ns;
	thread->counted_at = now;
	if (thread->sched.cpu_ns < before_ns || thread->sched.cpu_ns > before_ns + most_ns) {
		count_from_now(thread);
		before_ns = thread->sched.cpu_ns;
	}
	poller->counted_ns += thread->sched.cpu_ns - before_ns;
	return true;
}

static struct error *end_thread(struct task_poller *poller, struct polled_thread *thread,
				uint64_t now)
{
	uint32_t pid = thread->pid;
	if (poller->sink.take && thread->tid == pid && now - thread->found_at < brief_ns)
		poller->brief_life_at = now;
	struct error *err =
		poller->thread_ends(poller->context, thread)
			?: emit(poller, thread, (struct raw_event){.kind = RAW_EXIT, .time = now});
	forget(poller, thread);
	TRY(err);
	// Its last known thread is gone, but it may have left others, or taken the leader's id.
	if (!poller->sink.take || recorder_address_space(poller->known, pid) ||
	    !procfs_is_alive(pid))
		return NULL;
	TRY(proc_scan_announce_thread(pid, pid, poller->sink));
	poller->finder.search_at = 0;
	return task_poller_follow(poller, pid, pid);
}

static struct error *report_changes(struct task_poller *poller, struct polled_thread *thread,
				    struct procfs_stat *stat, uint64_t now)
{
	bool has_executed = thread->tid == thread->pid && stat->layout && thread->stat.layout &&
			    stat->layout != thread->stat.layout;
	if (has_executed || !text_equal(stat->name, thread->stat.name))
		TRY(emit(poller, thread,
			 (struct raw_event){.kind = has_executed ? RAW_EXEC : RAW_RENAME,
					    .time = now,
					    .name = stat->name}));
	stat->layout = stat->layout ?: thread->stat.layout;
	thread->stat = *stat;
	return NULL;
}

static struct error *look_at(struct task_poller *poller, struct polled_thread *thread, uint64_t now)
{
	struct schedstat before = thread->sched;
	uint64_t looked_at = thread->looked_at;
	thread->looked_at = now;
	bool exists = task_poller_count(poller, thread);
	if (exists && !thread->is_running && !schedstat_has_run(&before, &thread->sched))
		return NULL;
	struct procfs_stat stat;
	if (!exists || !thread_file_read_stat(&thread->stat_file, &stat) ||
	    procfs_state_has_ended(stat.state))
		return end_thread(poller, thread, now);
	TRY(report_changes(poller, thread, &stat, now));

	if (!thread->is_running) {
		// It woke no sooner than our last look, and in time to use that much CPU.
		uint64_t used_ns = MIN(thread->sched.cpu_ns - before.cpu_ns, now - looked_at);
		bool was_looked_at_often = now < thread->ran_at + lately_ns;
		TRY(emit(poller, thread,
			 (struct raw_event){.kind = RAW_SWITCH,
					    .time = was_looked_at_often ? now : now - used_ns}));
		thread->sampling.running_since = looked_at;
	}
	// Not `now`: a wait that we have just seen may have begun after that.
	thread->ran_at = clock_now();
	thread->is_running = stat.state == 'R';
	return thread->is_running ? NULL
				  : emit(poller, thread,
					 (struct raw_event){.kind = RAW_SWITCH,
							    .time = now,
							    .change = RAW_SWITCH_BLOCKED});
}

struct error *task_poller_tick(struct task_poller *poller, bool thoroughly)
{
	uint64_t now = clock_now();
	TRY(follow_new(poller, thoroughly, poller->ticked_at ?: now));
	poller->ticked_at = now = clock_now();
	uint32_t idle_count = 0;
	id_table_each(struct polled_thread, thread, &poller->threads) {
		bool is_idle = !thread->is_running && now >= thread->ran_at + lately_ns;
		bool has_its_turn =
			is_idle && idle_count++ - poller->next_idle < IDLE_LOOKS_PER_TICK;
		if (!thread->sampling.requested_at && (!is_idle || has_its_turn || thoroughly))
			TRY(look_at(poller, thread, now));
	}
	poller->next_idle += IDLE_LOOKS_PER_TICK;
	if (poller->next_idle >= idle_count)
		poller->next_idle = 0;
	return NULL;
}

struct error *task_poller_find_new(struct task_poller *poller)
{
	uint64_t now = clock_now();
	// The young may have called exec since, and have another name.
	id_table_each(struct polled_thread, thread, &poller->threads)
		if (!thread->sampling.requested_at && now - thread->found_at < brief_ns)
			TRY(look_at(poller, thread, now));
	return follow_new(poller, false, poller->ticked_at ?: now);
}
