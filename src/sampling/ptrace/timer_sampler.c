#include "sampling/ptrace/timer_sampler.h"

#include <sys/ptrace.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "sampling/live_stack.h"
#include "sampling/ptrace/short_calls.h"
#include "sampling/ptrace/tracer_thread.h"

static const uint64_t retry_ns = 100 * NS_PER_MS, longest_settling_ns = 200 * NS_PER_MS;

// Starting and ending the smallest program takes about three times the first.
static const uint64_t glance_period_ns = 150 * NS_PER_US, glancing_ns = 20 * NS_PER_MS;

struct error *timer_sampler_init(struct timer_sampler *sampler, struct raw_sink sink, int epoll_fd)
{
	task_poller_init(&sampler->poller, recorder_tasks(sampler->recorder), sink);
	sampler->maps.sink = sink;
	sampler->cpu_count = get_nprocs();
	return ticker_open(&sampler->glances, glance_period_ns, epoll_fd);
}

void timer_sampler_fini(struct timer_sampler *sampler)
{
	ticker_close(&sampler->glances);
	task_poller_fini(&sampler->poller);
	map_tracker_fini(&sampler->maps);
	id_map_fini(&sampler->leak_checkers.by_module_row);
}

void timer_sampler_observe(struct timer_sampler *sampler, const struct raw_event *event)
{
	if (event->tid == event->pid &&
	    (event->kind == RAW_EXEC || event->kind == RAW_EXIT || event->kind == RAW_FORK))
		map_tracker_forget(&sampler->maps, event->pid);
}

/* LeakSanitizer checks from a child with no exit signal, which must find no other tracer. */
static bool is_checking_for_leaks(struct timer_sampler *sampler, const struct polled_thread *thread)
{
	if (thread->tid == thread->pid && thread->stat.exit_signal == 0)
		return true;
	const struct task_thread *task = tasks_find(sampler->poller.known, thread->tid);
	if (!task || !leak_checkers_in(&sampler->leak_checkers, &task->process->space))
		return false;
	SCOPED(vec_fini) pid_list children = {0};
	bool is_unsure = !procfs_list_children(thread->pid, &children);
	struct procfs_stat stat;
	vec_each(child, &children)
		if (procfs_stat_of(*child, &stat) && stat.exit_signal == 0)
			return true;
	return is_unsure;
}

static struct error *interrupt(struct timer_sampler *sampler, struct polled_thread *thread,
			       uint64_t now)
{
	if (is_checking_for_leaks(sampler, thread))
		return NULL;
	if (tracer_thread_seize(thread->pid, thread->tid)) {
		thread->is_held = true;
		ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
		return NULL;
	}
	thread->running_since = thread->next_visit_at = now + retry_ns;
	bool is_lasting;
	return tracee_note_refusal(sampler->recorder, thread->tid, "its time is unsampled",
				   &is_lasting);
}

static struct error *poll_tasks(struct timer_sampler *sampler, bool thoroughly)
{
	uint64_t before_ns = sampler->poller.counted_ns;
	TRY(task_poller_tick(&sampler->poller, thoroughly));
	if (sampler->is_paused)
		sampler->paused_ns += sampler->poller.counted_ns - before_ns;
	return NULL;
}

struct error *timer_sampler_survey(struct timer_sampler *sampler)
{
	return poll_tasks(sampler, true);
}

struct error *timer_sampler_glance(struct timer_sampler *sampler)
{
	bool is_needed =
		!sampler->is_paused && clock_now() - sampler->poller.brief_life_at < glancing_ns;
	ticker_run(&sampler->glances, is_needed);
	return ticker_is_due(&sampler->glances) ? task_poller_glance(&sampler->poller) : NULL;
}

/* One that has not had a CPU since our last visit would never get anywhere if we came again. */
static bool is_due(const struct polled_thread *thread, uint64_t now)
{
	return thread->is_running && !thread->is_held && now >= thread->next_visit_at &&
	       thread->sched.cpu_ns >= thread->spared_until_cpu_ns &&
	       schedstat_has_run(&thread->sched_at_visit, &thread->sched);
}

struct error *timer_sampler_tick(struct timer_sampler *sampler)
{
	TRY(poll_tasks(sampler, false));
	uint64_t now = clock_now();
	unsigned running_count = 0;
	id_table_each(struct polled_thread, thread, &sampler->poller.threads) {
		if (sampler->is_paused) {
			thread->running_since = now;
			thread->accounted_ns = thread->sched.cpu_ns;
		} else if (is_due(thread, now)) {
			TRY(interrupt(sampler, thread, now));
		}
		running_count += thread->is_running;
	}
	sampler->running_count = MIN(running_count, sampler->cpu_count);
	return NULL;
}

/* A sample stands for the time since the last look, of which only a part was spent on a CPU if
 * others wanted it too. Going by CPU time alone would charge work to the sleep that follows it. */
static uint64_t weigh(struct timer_sampler *sampler, struct polled_thread *thread, bool was_waking,
		      uint64_t now)
{
	uint64_t gap_ns = now - MIN(thread->running_since, now);
	thread->sched_at_visit = thread->sched;
	if (was_waking) {
		thread->waking_ns += gap_ns;
		return 0;
	}
	uint64_t cpu_ns = thread->sched.cpu_ns - thread->sched_at_weighing.cpu_ns;
	uint64_t waiting_ns = thread->sched.waiting_ns - thread->sched_at_weighing.waiting_ns;
	waiting_ns -= MIN(thread->waking_ns, waiting_ns);
	thread->sched_at_weighing = thread->sched;
	thread->waking_ns = 0;
	uint64_t weight =
		(uint64_t)((double)gap_ns * (double)cpu_ns / (double)MAX(cpu_ns + waiting_ns, 1));
	// In all, a thread's samples never get far ahead of its clock.
	uint64_t allowed_ns = thread->sched.cpu_ns + sampler->pace.period_ns;
	weight = MIN(weight, allowed_ns - MIN(thread->accounted_ns, allowed_ns));
	thread->accounted_ns += weight;
	return weight;
}

static struct error *take_sample(struct timer_sampler *sampler, struct polled_thread *thread)
{
	uint64_t began_ns = clock_read(CLOCK_THREAD_CPUTIME_ID), now = clock_now();
	struct stopped_thread stopped;
	uint64_t spare_ns, runs_before = thread->sched.runs;
	if (!registers_of_tracee(thread->tid, &stopped) ||
	    !task_poller_count(&sampler->poller, thread))
		return NULL;
	TRY(short_call_mend(sampler->recorder, thread->tid, &stopped, &spare_ns));
	thread->spared_until_cpu_ns = thread->sched.cpu_ns + spare_ns;
	if (sampler->is_paused)
		return NULL;
	struct live_stack stack;
	TRY(live_stack_read(sampler->recorder, &sampler->maps, thread->pid, thread->tid, &stopped,
			    &stack));
	// One that needed a CPU first may only have been woken, and have used no time in the call.
	bool was_waking = stopped.syscall >= 0 && thread->sched.runs != runs_before;
	stack.sample.weight = weigh(sampler, thread, was_waking, now);
	stack.sample.cpu = thread->stat.cpu;
	stack.sample.activity.state =
		stopped.syscall < 0 ? PROFILE_STATE_RUNNING : PROFILE_STATE_SYSTEM;
	sampler->user_ns += stopped.syscall < 0 ? stack.sample.weight : 0;
	sampler->system_ns += stopped.syscall < 0 ? 0 : stack.sample.weight;
	if (stack.sample.weight)
		TRY(recorder_add(sampler->recorder, &stack.sample));

	pace_observe(&thread->pace, clock_read(CLOCK_THREAD_CPUTIME_ID) - began_ns);
	uint64_t period_ns = pace_period(&thread->pace, &sampler->pace, sampler->running_count);
	// The tick that follows comes half a period after this, on average.
	thread->next_visit_at = clock_now() + period_ns - sampler->pace.period_ns / 2;
	return period_ns > 2 * sampler->pace.period_ns ? pace_note_slowed(sampler->recorder) : NULL;
}

static struct error *handle_stop(struct timer_sampler *sampler, const struct tracee_stop *stop)
{
	struct polled_thread *thread = id_table_get(&sampler->poller.threads, stop->tid);
	struct error *err = NULL;
	if (stop->kind == TRACEE_INTERRUPTED || stop->kind == TRACEE_SIGNALLED)
		tracee_restart_call(stop);
	if (thread && stop->kind == TRACEE_INTERRUPTED)
		err = take_sample(sampler, thread);
	if (stop->kind != TRACEE_GONE)
		error_keep_first(&err, tracee_release(stop, sampler->recorder));
	if (thread) {
		thread->is_held = false;
		if (stop->kind == TRACEE_INTERRUPTED)
			thread->running_since = clock_now();
	}
	// The thread that called exec has given up its own id, and the others are gone.
	if (stop->kind == TRACEE_EXECUTED)
		id_table_each(struct polled_thread, other, &sampler->poller.threads)
			other->is_held &= other->pid != stop->tid;
	return err;
}

struct error *timer_sampler_take_stops(struct timer_sampler *sampler)
{
	struct error *err = NULL;
	for (struct tracee_stop stop; tracee_next(sampler->launch, &stop);)
		error_keep_first(&err, handle_stop(sampler, &stop));
	return err;
}

static bool holds_any(const struct timer_sampler *sampler)
{
	id_table_each(struct polled_thread, thread, &sampler->poller.threads)
		if (thread->is_held && procfs_is_alive(thread->tid))
			return true;
	return false;
}

struct error *timer_sampler_settle(struct timer_sampler *sampler)
{
	struct error *err = NULL;
	for (uint64_t until = clock_now() + longest_settling_ns;
	     holds_any(sampler) && clock_now() < until;) {
		clock_sleep(50 * NS_PER_US);
		error_keep_first(&err, timer_sampler_take_stops(sampler));
	}
	id_table_each(struct polled_thread, thread, &sampler->poller.threads)
		thread->is_held = false;
	return err;
}

struct error *timer_sampler_add_notes(const struct timer_sampler *sampler)
{
	if (sampler->system_ns < sampler->user_ns / 10 + 10 * sampler->pace.period_ns)
		return NULL;
	return recorder_note(
		sampler->recorder, "stops-in-calls", "",
		"a stop takes microseconds to land, so system calls that follow each other closely are charged some of the time between them");
}
