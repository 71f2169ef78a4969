/* What every backend offers a recording. A recording has two to four of them, and asks each alike.
 * All calls come from the recorder's thread. */
#pragma once

#include "os/launcher.h"
#include "sampling/map_tracker.h"
#include "sampling/sampled_events.h"

#define NEVER UINT64_MAX

/* What a recording offers its backends. It outlives them. */
struct sampler_host {
	const struct record_options *options;
	const struct sampled_events *events;
	uint64_t period_ns;
	struct recorder *recorder;
	struct profile *profile; // the recorder's
	struct launch *launch;
	int epoll_fd;	      // for descriptors that become readable when there is work
	struct raw_sink sink; // shows an event to every backend, and gives it to the recorder
	struct error *(*catch_up)(void *context); // has every backend deliver; takes sink.context
	bool (*is_taken)(void *context, uint32_t tid); // whether any backend `takes` the thread
	uint64_t (*stopped_until)(void *context, uint32_t tid); // the latest that any backend gives
	struct map_tracker *maps; // NULL if the kernel tells of tasks and mappings
};

/* The CPU time of all that was followed while sampling was on. */
struct sampled_time {
	uint64_t counted_ns;
	bool is_uncounted;  // a CPU's own clock runs on while it is idle
	bool is_all_wanted; // and not only the user's or the kernel's part
};

struct sampler {
	const struct sampler_ops *ops;
	uint64_t wake_at; // when `work` is due if no descriptor is readable before
};

/* Any but `free` may be NULL. */
struct sampler_ops {
	void (*free)(struct sampler *sampler);

	/* Once the recorder can take events. */
	struct error *(*start)(struct sampler *sampler);

	/* For a thread that ran before the recording began, and has been announced. */
	struct error *(*follow)(struct sampler *sampler, uint32_t pid, uint32_t tid);

	/* Every event but samples, and touches too, just before the recorder has it. */
	struct error *(*observe)(struct sampler *sampler, const struct raw_event *event);

	/* Whether it samples this thread's clock in place of perf_event. */
	bool (*takes)(const struct sampler *sampler, uint32_t tid);

	/* A time after which it has not stopped this thread. */
	uint64_t (*stopped_until)(const struct sampler *sampler, uint32_t tid);

	/* For a SIGNAL_FROM_DESCRIPTOR. */
	void (*take_signal)(struct sampler *sampler);

	/* Does whatever is due. */
	struct error *(*work)(struct sampler *sampler);

	/* Sends the events that are waiting. */
	struct error *(*deliver)(struct sampler *sampler);

	/* Before a flush, and after all have delivered: sends what it has been holding back. */
	struct error *(*flush)(struct sampler *sampler);

	/* Only sampling pauses: tasks and mappings are still followed. */
	struct error *(*pause)(struct sampler *sampler, bool paused);

	/* After a flush, and before the recording goes on in another profile: lets go of all rows.
	 */
	struct error *(*leave_profile)(struct sampler *sampler);
	struct error *(*enter_profile)(struct sampler *sampler);

	/* After the last pause: its last events and notes. */
	struct error *(*finish)(struct sampler *sampler);

	void (*add_time)(const struct sampler *sampler, struct sampled_time *time);
};
