/* Blocked time, for --wall. No thread is stopped or woken.
 *
 * Events say when a thread blocks and runs again. At the first tick within a
 * wait, its stack is read from outside, and it counts only if the thread has not
 * run meanwhile. After that the wait costs nothing until it ends. A wait that
 * is shorter than a period is caught only by chance, and then weighs a period. */
#pragma once

#include "sampling/live_stack.h"

struct wall_sampler;

/* `maps` is as for live_stack_read. */
MUST_USE struct error *wall_sampler_new(struct recorder *recorder, struct map_tracker *maps,
					uint64_t period_ns, struct wall_sampler **out);
void wall_sampler_free(struct wall_sampler *sampler);

MUST_USE struct error *wall_sampler_observe(struct wall_sampler *sampler,
					    const struct raw_event *event);
MUST_USE struct error *wall_sampler_tick(struct wall_sampler *sampler);

/* Records the waits that are still going on, up to now. */
MUST_USE struct error *wall_sampler_flush(struct wall_sampler *sampler);

MUST_USE struct error *wall_sampler_pause(struct wall_sampler *sampler, bool paused);
