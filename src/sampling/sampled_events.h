/* Which of the events that were asked for get sampled. They become the profile's, in this order. */
#pragma once

#include "events/event.h"
#include "recorder/recorder.h"
#include "sampling/options.h"

struct sampled_events {
	// A clock comes first, since only event 0 can be left to the stop sampler. No domain is
	// EVENT_DOMAIN_PERMITTED.
	struct event list[EVENT_LIST_MAX];
	uint32_t count;
	bool has_clock;
	bool wants_all_time; // there is a clock, and the user has not narrowed it to one domain
};

/* An event that cannot be sampled here is left out, with a note. It is an error if none is left,
 * or if the options need a clock and there is none. */
MUST_USE struct error *sampled_events_choose(struct sampled_events *out,
					     const struct record_options *options,
					     struct recorder *recorder);

/* Replaces the profile's events. `period_ns` is that of the clocks. */
MUST_USE struct error *sampled_events_describe(const struct sampled_events *events,
					       uint64_t period_ns, uint64_t event_period,
					       struct profile *profile);
