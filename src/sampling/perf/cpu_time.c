#include "sampling/perf/cpu_time.h"

#include "base/clock.h"
#include "os/schedstat.h"

// The scheduler's count of a running thread lags by up to one of its ticks.
static const int64_t schedstat_lag_ns = 10 * NS_PER_MS;
static const uint64_t worth_checking_ns = 20 * NS_PER_MS, longest_own_preemption_ns = NS_PER_MS;

// A task whose birth was under way while its parent got a clock may lack that.
static const uint64_t longest_birth_ns = NS_PER_MS;
static const uint64_t youth_ns = 50 * NS_PER_MS;

static const uint64_t longest_switch_ns = 30 * NS_PER_US;

enum { SHORT_LIFE_PERIODS = 8, MOST_PARTS = 100 };

/* A thread has a timer on each CPU, which runs only while it is there. */
struct timer {
	uint32_t cpu;	  // NO_INDEX until a record says
	int64_t phase_ns; // the time that no tick stands for yet
};

enum where {
	OFF_CPU,
	ON_CPU,
	RUNNABLE,
	PREEMPTED_BY_US,
	ON_CPU_OR_RUNNABLE, // /proc does not say which; its first record will
};

struct timed_thread {
	uint32_t pid, tid;
	enum where where;
	uint64_t since, period_ns;
	VEC(struct timer) timers; // the present one first
	uint64_t cpu_ns, runnable_ns;
	uint64_t born_at; // 0 if we did not see that
	uint32_t starter;
	uint64_t hands_down_from; // when its new tasks begin to have a fast clock, or 0
	bool may_be_fast; // it may have inherited such a clock, whether or not it goes by that
	bool is_fast, has_ticked, is_throttled;

	uint64_t checked_at, checked_cpu_ns, unchecked_switches;
	int64_t scheduler_lead_ns; // of its count over cpu_ns, as far as that has been settled
};

static void forget(struct cpu_time *time, struct timed_thread *thread)
{
	vec_fini(&thread->timers);
	id_table_remove(&time->threads, thread->tid);
	free(thread);
}

void cpu_time_fini(struct cpu_time *time)
{
	id_table_each(struct timed_thread, thread, &time->threads)
		forget(time, thread);
	id_table_fini(&time->threads);
}

/* A negative amount is an excess. */
static struct error *send(const struct cpu_time *time, const struct timed_thread *thread,
			  enum profile_state state, uint64_t at, int64_t amount_ns)
{
	struct raw_event event = raw_time(thread->pid, thread->tid, at, state, llabs(amount_ns));
	event.sample.weight_kind = amount_ns < 0 ? RAW_WEIGHT_EXCESS : RAW_WEIGHT_MEASURED;
	event.sample.cpu = thread->timers.items[0].cpu;
	return amount_ns ? time->sink.take(time->sink.context, &event) : NULL;
}

static struct timed_thread *thread_of(struct cpu_time *time, uint32_t pid, uint32_t tid,
				      uint64_t now)
{
	struct timed_thread *thread = id_table_get(&time->threads, tid);
	// We missed the exit of the last thread with that id.
	if (thread && thread->pid != pid)
		forget(time, TAKE(thread));
	if (thread || !(thread = id_table_add(&time->threads, tid, sizeof(*thread))))
		return thread;
	*thread = (struct timed_thread){
		.pid = pid, .tid = tid, .since = now, .period_ns = time->period_ns};
	if (vec_push(&thread->timers, (struct timer){.cpu = NO_INDEX}))
		return thread;
	forget(time, thread);
	return NULL;
}

static bool use_cpu(struct timed_thread *thread, uint32_t cpu)
{
	uint32_t at = 0;
	while (at < thread->timers.count && thread->timers.items[at].cpu != cpu &&
	       thread->timers.items[at].cpu != NO_INDEX)
		at++;
	if (at == thread->timers.count && !vec_resize(&thread->timers, at + 1))
		return false;
	int64_t phase_ns = thread->timers.items[at].phase_ns;
	thread->timers.items[at] = thread->timers.items[0];
	thread->timers.items[0] = (struct timer){cpu, phase_ns};
	return true;
}

static struct error *send_runnable(const struct cpu_time *time, struct timed_thread *thread,
				   uint64_t least_ns)
{
	uint64_t runnable_ns = thread->runnable_ns;
	if (runnable_ns < least_ns)
		return NULL;
	thread->runnable_ns = 0;
	return send(time, thread, PROFILE_STATE_RUNNABLE, thread->since, (int64_t)runnable_ns);
}

/* A tick counts as missed once it is half a period late. */
static struct error *advance(struct cpu_time *time, struct timed_thread *thread, uint64_t now)
{
	uint64_t length_ns = now - MIN(thread->since, now);
	if (thread->where == ON_CPU_OR_RUNNABLE ||
	    (thread->where == PREEMPTED_BY_US && length_ns < longest_own_preemption_ns))
		return NULL;
	thread->since += length_ns;
	if (thread->where != ON_CPU) {
		thread->runnable_ns += thread->where == OFF_CPU ? 0 : length_ns;
		return send_runnable(time, thread, time->period_ns);
	}
	thread->cpu_ns += length_ns;
	time->counted_ns += length_ns;
	int64_t period_ns = (int64_t)thread->period_ns,
		*phase_ns = &thread->timers.items[0].phase_ns;
	for (*phase_ns += (int64_t)length_ns; *phase_ns >= period_ns + period_ns / 2;) {
		*phase_ns -= period_ns;
		TRY(send(time, thread,
			 thread->is_throttled ? PROFILE_STATE_NOT_SAMPLED : time->missed_state,
			 now - MIN((uint64_t)*phase_ns, length_ns), period_ns));
	}
	return NULL;
}

static struct error *settle(struct cpu_time *time, struct timed_thread *thread, uint64_t now)
{
	TRY(advance(time, thread, now));
	int64_t period_ns = (int64_t)thread->period_ns, missed_ns = 0, left_ns = 0;
	vec_each(timer, &thread->timers) {
		missed_ns += timer->phase_ns > period_ns ? period_ns : 0;
		left_ns += timer->phase_ns;
	}
	TRY(send(time, thread, time->missed_state, now, missed_ns));
	TRY(send(time, thread, PROFILE_STATE_NOT_SAMPLED, now, left_ns - missed_ns));
	return send_runnable(time, thread, 0);
}

static struct error *end_thread(struct cpu_time *time, struct timed_thread *thread, uint64_t now)
{
	struct error *err = settle(time, thread, now);
	if (thread->born_at) {
		if (thread->cpu_ns < SHORT_LIFE_PERIODS * time->period_ns && !thread->is_fast)
			time->ended.starter = thread->starter;
		time->ended.count++;
		time->ended.cpu_ns += thread->cpu_ns;
		time->ended.first_periods_ns += MIN(thread->cpu_ns, time->period_ns);
	}
	forget(time, thread);
	return err;
}

static struct error *take_switch(struct cpu_time *time, struct timed_thread *thread,
				 const struct raw_event *event)
{
	bool comes_in = event->change == RAW_SWITCH_IN;
	if (thread->where == ON_CPU_OR_RUNNABLE)
		thread->where = comes_in ? RUNNABLE : ON_CPU;
	// Otherwise a record is missing, and nothing is known of the time between.
	if (comes_in != (thread->where == ON_CPU))
		TRY(advance(time, thread, event->time));
	thread->since = event->time;
	thread->unchecked_switches += comes_in;
	thread->where = comes_in			      ? ON_CPU
			: event->change == RAW_SWITCH_BLOCKED ? OFF_CPU
			: event->is_our_doing		      ? PREEMPTED_BY_US
							      : RUNNABLE;
	return use_cpu(thread, event->cpu) ? NULL : error_no_memory();
}

/* Its other threads are gone, and if one of them made the call, that has changed its id. */
static struct error *take_exec(struct cpu_time *time, struct timed_thread *thread, uint64_t now)
{
	id_table_each(struct timed_thread, other, &time->threads)
		if (other->pid == thread->pid && other != thread)
			TRY(end_thread(time, other, now));
	TRY(advance(time, thread, now));
	thread->where = ON_CPU;
	thread->since = MAX(thread->since, now);
	return NULL;
}

static void take_birth(const struct cpu_time *time, struct timed_thread *thread,
		       const struct raw_event *event)
{
	const struct timed_thread *parent = id_table_get(&time->threads, event->parent.tid);
	thread->born_at = thread->checked_at = event->time;
	thread->where = RUNNABLE;
	if (!parent)
		return;
	bool is_young = parent->born_at && event->time < parent->born_at + youth_ns;
	thread->starter = is_young && parent->starter ? parent->starter : parent->tid;
	thread->is_fast = parent->is_fast ||
			  (parent->hands_down_from && event->time >= parent->hands_down_from);
	thread->may_be_fast = parent->may_be_fast || parent->hands_down_from;
	thread->period_ns = thread->is_fast ? time->fast_period_ns : time->period_ns;
}

void cpu_time_begin_fast_clock(struct cpu_time *time, uint32_t starter)
{
	struct timed_thread *thread = id_table_get(&time->threads, starter);
	thread->hands_down_from = clock_now() + longest_birth_ns;
}

void cpu_time_end_fast_clock(struct cpu_time *time)
{
	id_table_each(struct timed_thread, thread, &time->threads) {
		thread->period_ns = thread->is_fast ? time->period_ns : thread->period_ns;
		thread->is_fast = thread->may_be_fast = false;
		thread->hands_down_from = 0;
	}
}

bool cpu_time_lacks_fast_clock(const struct cpu_time *time, uint32_t tid)
{
	const struct timed_thread *thread = id_table_get(&time->threads, tid);
	return thread && !thread->may_be_fast && !thread->hands_down_from;
}

/* Any thread may have been switched out meanwhile. The next check finds what they did. */
static void take_loss(struct cpu_time *time, uint64_t now)
{
	time->lost_at = now;
	id_table_each(struct timed_thread, thread, &time->threads)
		thread->where = OFF_CPU;
}

struct error *cpu_time_take(struct cpu_time *time, const struct raw_event *event)
{
	struct timed_thread *thread = id_table_get(&time->threads, event->tid);
	if (event->kind == RAW_LOST)
		take_loss(time, event->time);
	if (thread && event->kind == RAW_THROTTLED)
		thread->is_throttled = true;
	if (thread && event->kind == RAW_EXIT)
		return end_thread(time, thread, event->time);
	if (time->is_paused ||
	    (event->kind != RAW_SWITCH && event->kind != RAW_FORK && event->kind != RAW_EXEC))
		return NULL;
	bool is_new = !thread || thread->pid != event->pid;
	if (!(thread = thread_of(time, event->pid, event->tid, event->time)))
		return error_no_memory();
	if (event->kind == RAW_SWITCH)
		return take_switch(time, thread, event);
	if (event->kind == RAW_EXEC)
		return take_exec(time, thread, event->time);
	if (is_new)
		take_birth(time, thread, event);
	return NULL;
}

struct error *cpu_time_take_tick(struct cpu_time *time, struct raw_event *event, bool is_fast)
{
	if (time->is_paused) {
		event->sample.weight = is_fast ? 0 : event->sample.weight;
		return NULL;
	}
	struct timed_thread *thread = thread_of(time, event->pid, event->tid, event->time);
	if (!thread || !use_cpu(thread, event->sample.cpu))
		return error_no_memory();
	if (is_fast != thread->is_fast) {
		event->sample.weight = 0;
		return NULL;
	}
	int64_t period_ns = (int64_t)event->sample.weight;
	int64_t *phase_ns = &thread->timers.items[0].phase_ns;
	thread->period_ns = period_ns;
	if (thread->where == ON_CPU_OR_RUNNABLE)
		thread->where = ON_CPU;
	if (thread->where != ON_CPU) {
		thread->where = ON_CPU;
		thread->since = event->time - (period_ns - MIN(*phase_ns, period_ns));
	}
	TRY(advance(time, thread, event->time));
	bool is_first =
		thread->born_at && !thread->has_ticked && thread->cpu_ns == (uint64_t)*phase_ns;
	thread->has_ticked = true;
	thread->is_throttled = false;
	if (is_fast && is_first) {
		event->sample.weight = *phase_ns + period_ns / 2;
		*phase_ns = 0;
		return send(time, thread, PROFILE_STATE_NOT_SAMPLED, event->time, -period_ns / 2);
	}
	*phase_ns -= period_ns;
	if (*phase_ns >= -period_ns / 2)
		return NULL;
	*phase_ns += period_ns;
	return send(time, thread, time->missed_state, event->time, -period_ns);
}

static bool read_scheduler_lead(const struct timed_thread *thread, int64_t *out)
{
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(thread->pid, thread->tid, "schedstat");
	struct schedstat counts;
	if (!schedstat_read(&file, &counts) || !counts.cpu_ns)
		return false;
	*out = (int64_t)(counts.cpu_ns - thread->cpu_ns);
	return true;
}

struct error *cpu_time_follow(struct cpu_time *time, uint32_t pid, uint32_t tid)
{
	if (time->is_paused)
		return NULL;
	uint64_t now = clock_now();
	struct timed_thread *thread = thread_of(time, pid, tid, now);
	if (!thread)
		return error_no_memory();
	if (procfs_thread_state(pid, tid) == 'R')
		thread->where = ON_CPU_OR_RUNNABLE;
	if (read_scheduler_lead(thread, &thread->scheduler_lead_ns))
		thread->checked_at = now;
	return NULL;
}

struct error *cpu_time_advance(struct cpu_time *time, uint64_t now)
{
	time->active_threads = 0;
	id_table_each(struct timed_thread, thread, &time->threads) {
		if (thread->where == OFF_CPU)
			continue;
		time->active_threads++;
		TRY(advance(time, thread, now));
	}
	return NULL;
}

/* The scheduler also counts a part of each switch, and what our lost records would have told. It
 * leaves out the time for which a hypervisor took the CPU, whose ticks we have missed. */
static struct error *check_thread(struct cpu_time *time, struct timed_thread *thread, uint64_t now)
{
	bool has_lost = time->lost_at > thread->checked_at, has_basis = thread->checked_at;
	int64_t used_ns = (int64_t)(thread->cpu_ns - thread->checked_cpu_ns), lead_ns;
	if (!has_lost && (uint64_t)used_ns < worth_checking_ns)
		return NULL;
	uint64_t from = thread->checked_at;
	thread->checked_at = now;
	thread->checked_cpu_ns = thread->cpu_ns;
	if (!read_scheduler_lead(thread, &lead_ns)) {
		if (procfs_thread_state(thread->pid, thread->tid) != 'R')
			thread->where = OFF_CPU;
		return NULL;
	}
	time->switches += has_basis ? thread->unchecked_switches : 0;
	thread->unchecked_switches = 0;
	if (!has_basis)
		thread->scheduler_lead_ns = lead_ns;
	// What it has done since `now` is in the scheduler's count, and not yet in ours.
	int64_t late_ns = (int64_t)(clock_now() - now),
		change_ns = lead_ns - thread->scheduler_lead_ns;
	change_ns = change_ns > 0 ? MAX(change_ns - late_ns, 0)
				  : MAX(MIN(change_ns + schedstat_lag_ns, 0), -used_ns / 2);
	if (llabs(change_ns) < (int64_t)time->period_ns)
		return NULL;
	thread->scheduler_lead_ns += change_ns;
	time->switching_ns += has_lost ? 0 : MAX(change_ns, 0);
	enum profile_state state = has_lost ? PROFILE_STATE_NOT_SAMPLED : time->missed_state;
	// Its moments are not known, so it is spread over the time since the last check.
	for (int64_t parts = MIN(MAX(change_ns / (int64_t)time->period_ns, 1), MOST_PARTS); parts;
	     parts--) {
		int64_t part_ns = change_ns / parts;
		change_ns -= part_ns;
		from += (now - MIN(from, now)) / parts;
		TRY(send(time, thread, state, from, part_ns));
	}
	return NULL;
}

/* A thread that stays in the kernel has no first record to tell us. */
static void find_if_on_cpu(struct timed_thread *thread, uint64_t now)
{
	int64_t lead_ns;
	if (thread->where == ON_CPU_OR_RUNNABLE && read_scheduler_lead(thread, &lead_ns) &&
	    2 * (lead_ns - thread->scheduler_lead_ns) >
		    (int64_t)(now - thread->since) + schedstat_lag_ns)
		thread->where = ON_CPU;
}

struct error *cpu_time_check(struct cpu_time *time, uint64_t now)
{
	id_table_each(struct timed_thread, thread, &time->threads)
		find_if_on_cpu(thread, now);
	TRY(cpu_time_advance(time, now));
	id_table_each(struct timed_thread, thread, &time->threads)
		TRY(check_thread(time, thread, now));
	return NULL;
}

struct error *cpu_time_pause(struct cpu_time *time, bool paused, uint64_t now)
{
	time->is_paused = paused;
	if (paused)
		id_table_each(struct timed_thread, thread, &time->threads)
			TRY(end_thread(time, thread, now));
	return NULL;
}

uint64_t cpu_time_of(const struct cpu_time *time, uint32_t tid, uint64_t now)
{
	const struct timed_thread *thread = id_table_get(&time->threads, tid);
	if (!thread)
		return now;
	return thread->cpu_ns + (thread->where == ON_CPU ? now - MIN(thread->since, now) : 0);
}

uint64_t cpu_time_of_a_switch(const struct cpu_time *time)
{
	return MIN(time->switching_ns / MAX(time->switches, 1), longest_switch_ns);
}
