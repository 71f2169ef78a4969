/* Says which threads are running, by polling /proc. Where perf_event is denied it also finds them,
 * and makes the events that the kernel would have sent.
 *
 * Threads that have run lately are looked at on every tick. The others take
 * turns, a few a tick, so that hundreds of idle threads cost little. */
#pragma once

#include "base/containers/id_table.h"
#include "os/schedstat.h"
#include "recorder/saved_sample.h"
#include "sampling/ptrace/task_finder.h"
#include "sampling/rate_limit.h"

struct thread_sampling {
	uint64_t requested_at; // 0 unless the tracer owes a reply, and the poller then leaves it
			       // alone
	uint64_t running_since, next_visit_at, accounted_ns;
	uint64_t user_ns, system_ns; // as sampled, to set against those of `stat`
	uint64_t runnable_ns;	     // of sched.waiting_ns, as far as that has been recorded
	uint64_t waking_ns;	     // spent waiting for a CPU after waking, as far as samples show
	uint64_t spared_ns, spared_until_cpu_ns; // for a call that each stop makes begin again
	uint64_t told_runs; // the count of runs at which the tracer was told of its wait
	struct schedstat sched_at_visit, sched_at_weighing;
	bool has_exited; // says perf_event; an exec can give its id to another thread
	bool is_skipped; // at its last turn
	struct rate_limit rate_limit;
	struct saved_sample in_call; // its last stop, if the tracer is finishing that call
};

struct polled_thread {
	uint32_t pid, tid;
	struct thread_file stat_file, schedstat_file;
	struct procfs_stat stat; // as last read
	struct schedstat sched;
	uint64_t found_at, counted_at, looked_at, ran_at;
	bool is_running;

	struct thread_sampling sampling; // the stop sampler's
};

struct task_poller {
	const struct recorder *known; // which the sink keeps up to date
	struct raw_sink sink;	      // without `take` where the kernel tells of tasks
	struct error *(*thread_ends)(void *context, struct polled_thread *thread);
	void *context;
	struct task_finder finder;
	struct id_table threads;
	uint32_t next_idle;
	uint64_t ticked_at;
	uint64_t brief_life_at; // when a process last ended that might as well have been missed
	uint64_t counted_ns;	// CPU time that it has seen used
};

void task_poller_init(struct task_poller *poller, const struct recorder *known,
		      struct raw_sink sink);
void task_poller_fini(struct task_poller *poller);

/* Follows a thread that the sink has been told of, and counts its CPU time from now. */
MUST_USE struct error *task_poller_follow(struct task_poller *poller, uint32_t pid, uint32_t tid);

MUST_USE struct error *task_poller_tick(struct task_poller *poller, bool thoroughly);

/* Between ticks: looks only for new threads, and at the youngest. */
MUST_USE struct error *task_poller_find_new(struct task_poller *poller);

/* Brings a thread's `sched` up to date. False if it is gone. */
bool task_poller_count(struct task_poller *poller, struct polled_thread *thread);
