/* The `stop` sampler, where perf_event is denied: on the ticks of a timer of
 * our own, each running thread is seized, interrupted, read and let go.
 *
 * A thread is traced only for those microseconds, so the program's signals,
 * children and debuggers seldom meet us, and our death leaves nothing behind.
 * A stop inside a system call is system time, and no function's self time. */
#pragma once

#include "os/ticker.h"
#include "sampling/map_tracker.h"
#include "sampling/ptrace/leak_checkers.h"
#include "sampling/ptrace/task_poller.h"
#include "sampling/ptrace/tracee.h"

struct timer_sampler {
	struct recorder *recorder;
	struct launch *launch;
	struct pace_policy pace;
	struct task_poller poller;
	struct ticker glances;
	struct map_tracker maps;
	struct leak_checkers leak_checkers;
	unsigned running_count, cpu_count;
	uint64_t user_ns, system_ns; // as sampled
	uint64_t paused_ns;	     // CPU time that the poller counted while paused
	bool is_paused;
};

/* Its `recorder`, `launch` and `pace` must be set, and the rest zeroed. It needs its fini also
 * after a failure. */
MUST_USE struct error *timer_sampler_init(struct timer_sampler *sampler, struct raw_sink sink,
					  int epoll_fd);
void timer_sampler_fini(struct timer_sampler *sampler);

void timer_sampler_observe(struct timer_sampler *sampler, const struct raw_event *event);

/* These three are for the tracer's thread. A tick interrupts, and the stops come later. */
MUST_USE struct error *timer_sampler_tick(struct timer_sampler *sampler);
MUST_USE struct error *timer_sampler_take_stops(struct timer_sampler *sampler);

/* Waits briefly for the stops that are due, so that the tracer's thread can end. */
MUST_USE struct error *timer_sampler_settle(struct timer_sampler *sampler);

/* While processes come and go within a tick, this looks for them in between, when that is due. */
MUST_USE struct error *timer_sampler_glance(struct timer_sampler *sampler);

/* Looks at every thread, and for new ones, without sampling. */
MUST_USE struct error *timer_sampler_survey(struct timer_sampler *sampler);

MUST_USE struct error *timer_sampler_add_notes(const struct timer_sampler *sampler);
