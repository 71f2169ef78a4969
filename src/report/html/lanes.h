/* The threads that a page can tell apart. The busiest get a lane each, in the order of ranks, and
 * any others share the last. */
#pragma once

#include "base/text/json.h"
#include "profile/profile.h"

struct html_lane {
	uint32_t thread; // if it has only one
	uint32_t threads;
};

struct html_lanes {
	VEC(struct html_lane) list;
	VEC(uint32_t) of_thread;
};

/* Of zeroed lanes. */
struct error *html_lanes_init(struct html_lanes *lanes, const struct profile *profile,
			      uint32_t most);
void html_lanes_fini(struct html_lanes *lanes);

/* Writes "lanes". */
struct error *html_lanes_write(const struct html_lanes *lanes, const struct profile *profile,
			       struct json *json);

static inline const struct profile_process *html_process_of(const struct profile *profile,
							    uint32_t thread)
{
	return &profile->processes.items[profile->threads.items[thread].process];
}
