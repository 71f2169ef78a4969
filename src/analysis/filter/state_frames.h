/* Gives all time but that in a function's own code an innermost frame that names its state. */
#pragma once

#include "base/containers/id_map.h"
#include "profile/profile.h"

/* Zeroed, it is ready. */
struct state_frames {
	struct id_map frames; // by state and system call
	struct id_map stacks; // by old stack and frame
};

void state_frames_fini(struct state_frames *states);

/* Puts the frame on the activity's stack, adding to the profile what it lacks for that. */
struct error *state_frames_add(struct state_frames *states, struct profile *profile,
			       struct profile_activity *activity);

/* The stack that an equal activity was given before, or NO_INDEX. */
uint32_t state_frames_find(const struct state_frames *states,
			   const struct profile_activity *activity);
