/* Turns a profile into a view, by all the filters that need no sample's time, and remembers how,
 * so that a timeline can be put through the same. */
#pragma once

#include "analysis/filter/narrowing.h"
#include "analysis/filter/state_frames.h"

struct selection {
	uint32_t event;		 // NO_INDEX if the profile has none
	uint32_t *source_stacks; // as source_stacks.h gives them; they come before all else
	view_regions regions;
	struct state_frames states;
	struct narrowing narrowing;
};

/* Changes the view's profile, which can then no longer be written or merged, and fills in the rest
 * of the view but its title. */
struct error *selection_init(struct selection *selection, const struct filter *filter,
			     struct view *view);
void selection_fini(struct selection *selection);

/* Whether a sample of the original profile is in the view. If so, moves it there. */
bool selection_keeps(const struct selection *selection, struct profile_activity *activity);
