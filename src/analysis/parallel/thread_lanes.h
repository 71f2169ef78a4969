/* Which threads to compare with each other. Those that follow one another share a lane, so that a
 * mean is over as many as live at once. A lane that does next to nothing holds only helpers. */
#pragma once

#include "analysis/view.h"

/* Sets the lane of each sampled thread that has one, counted from 0. `states` gives each stack's
 * enum parallel_state, and may be NULL. */
MUST_USE struct error *thread_lanes_find(const struct view *view, const uint32_t *states,
					 uint32_t *lane_of_thread, uint32_t *lane_count);

/* How many lanes the threads need whose `work` is not 0. */
MUST_USE struct error *thread_lanes_count(const struct profile *profile, const uint64_t *work,
					  uint32_t *out);
