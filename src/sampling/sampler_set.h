/* Chooses the samplers of a recording, by what was asked for and what is allowed here. */
#pragma once

#include "os/ticker.h"
#include "sampling/blocked.h"
#include "sampling/perf/copy_sampler.h"
#include "sampling/ptrace/stop_sampler.h"
#include "sampling/ptrace/timer_sampler.h"
#include "sampling/sampled_events.h"

struct sampler_set {
	// The owner's to set, with the rest zeroed.
	const struct record_options *options;
	struct recorder *recorder;
	struct launch *launch;
	struct raw_sink sink;			  // for all events that they make
	struct error *(*catch_up)(void *context); // drains `copy` into the sink, with its context

	struct sampled_events events;
	uint64_t period_ns;
	// Either `copy`, perhaps with `stop`, or else `timer`. `wall` goes with both.
	struct copy_sampler *copy;
	struct stop_sampler *stop;
	struct timer_sampler *timer;
	struct wall_sampler *wall;
	struct ticker ticker; // for `timer` and `wall`
};

/* Follows the launched program, if there is one, and describes the choice in the profile.
 * `epoll_fd` will be readable when there is work. The set needs its fini also after a failure. */
MUST_USE struct error *sampler_set_open(struct sampler_set *set, int epoll_fd);
void sampler_set_fini(struct sampler_set *set);
