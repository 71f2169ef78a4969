/* The threads that a page can tell apart. The busiest get a lane each, in the order of ranks, and
 * any others share the last.
 *
 * Samples are stored by slot. Each lane is one, and so that the heat map can follow a range, the
 * threads that share a lane have a further slot for each of their ranks. */
#pragma once

#include "base/text/json.h"
#include "profile/profile.h"

enum { HTML_SLOT_BITS = 15 };

struct html_lane {
	uint32_t thread; // if it has only one
	uint32_t threads;
};

struct html_lanes {
	VEC(struct html_lane) list;
	VEC(uint32_t) of_thread; // its slot
	/* Those of the further slots; none if they would take too much room. */
	VEC(uint32_t) shared_ranks;
};

/* Of zeroed lanes. */
struct error *html_lanes_init(struct html_lanes *lanes, const struct profile *profile,
			      uint32_t most);
void html_lanes_fini(struct html_lanes *lanes);

/* Writes "lanes" and "shared_ranks". */
struct error *html_lanes_write(const struct html_lanes *lanes, const struct profile *profile,
			       struct json *json);

static inline const struct profile_process *html_process_of(const struct profile *profile,
							    uint32_t thread)
{
	return &profile->processes.items[profile->threads.items[thread].process];
}
