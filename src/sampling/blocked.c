#include "sampling/blocked.h"

#include "base/clock.h"
#include "events/mark.h"
#include "os/schedstat.h"
#include "os/ticker.h"
#include "recorder/saved_sample.h"
#include "sampling/sleeper.h"
#include "sampling/wait_counter.h"

struct waiter {
	uint32_t pid, tid;
	struct sleeper sleeper;
	bool is_blocked, is_queued;
	bool has_stack; // of the present wait, in `sample`
	struct saved_sample sample;
	uint64_t found_woken_at; // by a tick, before the present wait was seen to end; or 0
	uint64_t blocked_at, recorded_ns;
	struct wait_counter counter;
};

struct blocked_sampler {
	struct sampler base;
	const struct sampler_host *host;
	struct ticker ticker;
	struct id_table waiters;
	pid_list queue; // threads that have blocked since the last tick
	bool is_paused;
};

static void forget(struct blocked_sampler *sampler, struct waiter *waiter)
{
	sleeper_close(&waiter->sleeper);
	saved_sample_fini(&waiter->sample);
	id_table_remove(&sampler->waiters, waiter->tid);
	free(waiter);
}

static void blocked_free(struct sampler *base)
{
	struct blocked_sampler *sampler = (struct blocked_sampler *)base;
	id_table_each(struct waiter, waiter, &sampler->waiters)
		forget(sampler, waiter);
	id_table_fini(&sampler->waiters);
	vec_fini(&sampler->queue);
	ticker_close(&sampler->ticker);
	free(sampler);
}

static struct error *record_until(struct blocked_sampler *sampler, struct waiter *waiter,
				  uint64_t time)
{
	if (!waiter->has_stack)
		return NULL;
	// If it woke before we read it, the stack is of a later wait, and stands for one period.
	uint64_t length_ns = time >= waiter->sample.event.time ? time - waiter->blocked_at : 0;
	length_ns = MAX(length_ns, sampler->ticker.period_ns);
	if (length_ns <= waiter->recorded_ns)
		return NULL;
	uint64_t weight = length_ns - waiter->recorded_ns;
	waiter->recorded_ns = length_ns;
	wait_counter_report(&waiter->counter, sampler->host, time, &waiter->sample.wait);
	return saved_sample_send(&waiter->sample, MAX(time, waiter->sample.event.time), weight,
				 sampler->host->sink);
}

static struct error *record_all_until(struct blocked_sampler *sampler, uint64_t time)
{
	id_table_each(struct waiter, waiter, &sampler->waiters)
		TRY(record_until(sampler, waiter, time));
	return NULL;
}

/* How much of a wait that ends now came after the wake-up. One that a tick found only in that part
 * is sampled like any short wait. */
static uint64_t runnable_part(const struct blocked_sampler *sampler, struct waiter *waiter,
			      uint64_t time)
{
	struct schedstat now;
	// Without perf_event, a wait is seen to end at its wake-up.
	if (sampler->host->maps || !waiter->is_blocked)
		return 0;
	if (waiter->found_woken_at && waiter->found_woken_at < time)
		return MAX(time - waiter->blocked_at, sampler->ticker.period_ns);
	if (!waiter->has_stack || time <= waiter->sample.event.time ||
	    !schedstat_read(&waiter->sleeper.schedstat_file, &now) ||
	    now.runs == waiter->sleeper.sched.runs)
		return 0;
	uint64_t delay_ns = (now.waiting_ns - waiter->sleeper.sched.waiting_ns) /
			    (now.runs - waiter->sleeper.sched.runs);
	uint64_t length_ns = time - waiter->blocked_at;
	uint64_t taken_ns = MAX(waiter->recorded_ns, sampler->ticker.period_ns);
	return MIN(delay_ns, length_ns - MIN(taken_ns, length_ns));
}

static struct error *end_wait(struct blocked_sampler *sampler, struct waiter *waiter, uint64_t time)
{
	uint64_t runnable_ns = runnable_part(sampler, waiter, time);
	if (waiter->is_blocked)
		wait_counter_end(&waiter->counter, sampler->host, time);
	struct error *err = record_until(sampler, waiter, time - runnable_ns);
	waiter->is_blocked = waiter->has_stack = false;
	waiter->found_woken_at = 0;
	if (err || !runnable_ns)
		return err;
	struct raw_event event =
		raw_time(waiter->pid, waiter->tid, time, PROFILE_STATE_RUNNABLE, runnable_ns);
	return sampler->host->sink.take(sampler->host->sink.context, &event);
}

static struct error *begin_wait(struct blocked_sampler *sampler, struct waiter *waiter,
				uint64_t time)
{
	waiter->is_blocked = true;
	waiter->blocked_at = time;
	waiter->recorded_ns = 0;
	wait_counter_begin(&waiter->counter, time);
	if (!waiter->is_queued && !vec_push(&sampler->queue, waiter->tid))
		return error_no_memory();
	waiter->is_queued = true;
	return NULL;
}

static struct error *observe_switch(struct blocked_sampler *sampler, const struct raw_event *event)
{
	struct waiter *waiter = id_table_get(&sampler->waiters, event->tid);
	if (!waiter) {
		if (event->change != RAW_SWITCH_BLOCKED ||
		    !recorder_has_thread(sampler->host->recorder, event->tid))
			return NULL;
		waiter = id_table_add(&sampler->waiters, event->tid, sizeof(*waiter));
		if (!waiter)
			return error_no_memory();
		*waiter = (struct waiter){
			.pid = event->pid,
			.tid = event->tid,
			.sleeper = sleeper_named(event->pid, event->tid),
			.counter.leader = event->tid == event->pid ? 0 : event->pid,
		};
	}
	// It has been running, and we missed the record of that.
	if (event->change != RAW_SWITCH_IN)
		waiter->found_woken_at = 0;
	TRY(end_wait(sampler, waiter, event->time));
	return event->change == RAW_SWITCH_BLOCKED ? begin_wait(sampler, waiter, event->time)
						   : NULL;
}

static struct error *observe_end(struct blocked_sampler *sampler, struct waiter *waiter,
				 uint64_t time)
{
	struct error *err = end_wait(sampler, waiter, time);
	forget(sampler, waiter);
	return err;
}

static struct error *blocked_observe(struct sampler *base, const struct raw_event *event)
{
	struct blocked_sampler *sampler = (struct blocked_sampler *)base;
	enum profile_mark_kind kind;
	// The recorder knows only a process's latest pause or resume.
	if (event->kind == RAW_MAP && mark_parse(event->map.path, &kind, &(struct bytes){0}) &&
	    kind >= PROFILE_MARK_PAUSE)
		return record_all_until(sampler, event->time);
	if (event->kind == RAW_SWITCH)
		return observe_switch(sampler, event);
	if (event->kind == RAW_LOST)
		id_table_each(struct waiter, waiter, &sampler->waiters)
			waiter->found_woken_at = 0;
	struct waiter *ended =
		event->kind == RAW_EXIT ? id_table_get(&sampler->waiters, event->tid) : NULL;
	if (ended)
		return observe_end(sampler, ended, event->time);
	if (event->kind == RAW_EXEC)
		id_table_each(struct waiter, waiter, &sampler->waiters)
			if (waiter->pid == event->pid)
				TRY(observe_end(sampler, waiter, event->time));
	return NULL;
}

/* The files of a thread that is exiting are refused too. */
static struct error *note_refusal(struct blocked_sampler *sampler, const struct waiter *waiter)
{
	struct procfs_stat stat;
	if (!procfs_stat_of(waiter->tid, &stat) || stat.is_exiting)
		return NULL;
	return recorder_note(sampler->host->recorder, "waits-unreadable", "record as root",
			     "%s (%u) is not dumpable, so its blocked time is missing", stat.name,
			     waiter->tid);
}

static struct error *read_stack(struct blocked_sampler *sampler, struct waiter *waiter)
{
	struct live_stack stack;
	enum sleeper_state state;
	TRY(sleeper_read(sampler->host, &waiter->sleeper, &stack, &state));
	if (state == SLEEPER_AWAKE)
		waiter->found_woken_at = clock_now();
	if (state == SLEEPER_REFUSED)
		return note_refusal(sampler, waiter);
	waiter->has_stack = state == SLEEPER_READ;
	waiter->counter.read_at = waiter->has_stack ? stack.event.time : 0;
	return waiter->has_stack ? saved_sample_set(&waiter->sample, &stack.event) : NULL;
}

static struct error *blocked_work(struct sampler *base)
{
	struct blocked_sampler *sampler = (struct blocked_sampler *)base;
	if (!ticker_is_due(&sampler->ticker))
		return NULL;
	while (!sampler->is_paused && sampler->queue.count) {
		struct waiter *waiter = id_table_get(&sampler->waiters,
						     sampler->queue.items[--sampler->queue.count]);
		if (!waiter)
			continue;
		waiter->is_queued = false;
		if (waiter->is_blocked && !waiter->has_stack)
			TRY(read_stack(sampler, waiter));
	}
	return NULL;
}

static struct error *blocked_flush(struct sampler *base)
{
	return record_all_until((struct blocked_sampler *)base, clock_now());
}

/* A thread that is blocked already will send no event that says so. */
static struct error *blocked_follow(struct sampler *base, uint32_t pid, uint32_t tid)
{
	struct raw_event event = {.kind = RAW_SWITCH,
				  .pid = pid,
				  .tid = tid,
				  .time = clock_now(),
				  .change = RAW_SWITCH_BLOCKED};
	return procfs_thread_state(pid, tid) == 'R'
		       ? NULL
		       : observe_switch((struct blocked_sampler *)base, &event);
}

static struct error *blocked_pause(struct sampler *base, bool paused)
{
	struct blocked_sampler *sampler = (struct blocked_sampler *)base;
	sampler->is_paused = paused;
	uint64_t now = clock_now();
	id_table_each(struct waiter, waiter, &sampler->waiters) {
		TRY(end_wait(sampler, waiter, now));
		wait_counter_forget_missed(&waiter->counter);
	}
	SCOPED(vec_fini) task_list threads = {0};
	if (!paused && !recorder_list_threads(sampler->host->recorder, &threads))
		return error_no_memory();
	vec_each(thread, &threads)
		TRY(blocked_follow(base, thread->pid, thread->tid));
	return NULL;
}

struct error *blocked_sampler_new(const struct sampler_host *host, struct sampler **out)
{
	static const struct sampler_ops ops = {
		.free = blocked_free,
		.follow = blocked_follow,
		.observe = blocked_observe,
		.work = blocked_work,
		.flush = blocked_flush,
		.pause = blocked_pause,
	};
	struct blocked_sampler *sampler = malloc(sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	*sampler = (struct blocked_sampler){.base = {&ops, NEVER}, .host = host};
	struct error *err = ticker_open(&sampler->ticker, MAX(host->period_ns, TICKER_SHORTEST_NS),
					host->epoll_fd);
	if (err)
		blocked_free(&sampler->base);
	else
		*out = &sampler->base;
	return err;
}
