/* The `stop` sampler, where perf_event is allowed: a thread is stopped on the
 * sampled instruction, and its stack is read in place, at any depth.
 *
 * It rides on the copy sampler's events. Being traced is not quite invisible, so
 * a thread is seized only while it needs that and is busy: one that rests is let
 * go without being woken, and a bell tells us when it runs again. While a thread
 * is seized its copy samples are dropped, so that no time is counted twice. */
#pragma once

#include "sampling/ptrace/stop_roster.h"
#include "sampling/ptrace/tracee.h"

struct stop_options {
	struct recorder *recorder;
	struct launch *launch;
	struct pace_policy pace;
	uint32_t copy_bytes;
	bool takes_all; // and not only threads whose copies are too short
	/* Delivers the events so far, so that a stack meets the mappings of its moment. */
	struct error *(*catch_up)(void *context);
	void *context;
};

struct stop_sampler;

MUST_USE struct error *stop_sampler_new(const struct stop_options *options,
					struct stop_sampler **out);
void stop_sampler_free(struct stop_sampler *sampler);

/* It is to be told of the copy sampler's events. */
struct stop_roster *stop_sampler_roster(struct stop_sampler *sampler);

/* The rest are for the tracer's thread. This one seizes, samples, and lets go. */
MUST_USE struct error *stop_sampler_work(struct stop_sampler *sampler, bool has_stops);

/* How long may pass before the next stop_sampler_work. */
uint64_t stop_sampler_patience_ns(const struct stop_sampler *sampler);

/* Makes it safe for the tracer's thread to end, also when it fails. */
MUST_USE struct error *stop_sampler_settle(struct stop_sampler *sampler);

/* While paused, it seizes nothing and lets go of all. */
void stop_sampler_pause(struct stop_sampler *sampler, bool paused);
