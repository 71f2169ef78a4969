/* The `copy` sampler: inherited perf events with which the kernel copies
 * registers and the top of the stack into per-CPU rings. It never touches the
 * program. It also reports processes, threads and mappings, and wakes us at
 * once for those, so that files are opened before they can be deleted. */
#pragma once

#include <stdbool.h>

#include "events/event.h"
#include "recorder/raw_event.h"

struct copy_options {
	uint64_t period_ns;
	bool wants_switches;
	bool starts_at_exec; // and not when a thread is attached
	bool starts_paused;
	const struct event *events; // as in sampled_events.h; without any, cpu-clock
	uint32_t event_count;
	uint64_t event_period; // as in record_options
	uint32_t neighbours;   // other recorders on this node, which need locked memory too
};

struct copy_sampler;

/* Sets up the rings, as large as the limit on locked memory allows. */
MUST_USE struct error *copy_sampler_new(const struct copy_options *options,
					struct copy_sampler **out);
void copy_sampler_free(struct copy_sampler *sampler);
DEFINE_AUTO(copy_sampler_free, struct copy_sampler)

/* Follows a thread, and whatever it starts from now on. One that is gone is no error. */
MUST_USE struct error *copy_sampler_attach(struct copy_sampler *sampler, uint32_t tid);

/* Only sampling pauses: processes and mappings are still followed. */
void copy_sampler_pause(struct copy_sampler *sampler, bool paused);

/* Has `epoll_fd` become readable whenever the rings want draining. */
MUST_USE struct error *copy_sampler_watch(struct copy_sampler *sampler, int epoll_fd);

/* Hands over, in the order of time, all that happened before the call. */
MUST_USE struct error *copy_sampler_drain(struct copy_sampler *sampler, struct raw_sink sink);

/* Reports samples that were lost so late that no record tells of them. */
MUST_USE struct error *copy_sampler_finish(struct copy_sampler *sampler, struct raw_sink sink);

/* The CPU time of all that was followed while sampling was on, in the kernel too. */
uint64_t copy_sampler_counted_ns(const struct copy_sampler *sampler);

uint32_t copy_sampler_copy_bytes(const struct copy_sampler *sampler);
