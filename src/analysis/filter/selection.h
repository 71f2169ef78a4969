/* Turns a profile into a view, by all the filters that need no sample's time, and remembers how,
 * so that a timeline can be put through the same. */
#pragma once

#include "analysis/filter/filter.h"
#include "analysis/filter/state_frames.h"
#include "analysis/view.h"

struct selection {
	uint32_t event;		 // NO_INDEX if the profile has none
	unsigned kept_states;	 // a bit for each enum profile_state
	bool *threads;		 // which are kept
	uint32_t *source_stacks; // as source_stacks.h gives them; they come before all else
	uint32_t *stacks; // the new number of each, or NO_INDEX; NULL if all stay as they are
	bool *waiting;	  // by function
	view_regions regions;
	struct state_frames states;
};

/* Checks what can be checked without a profile. */
struct error *selection_check(const struct filter *filter);

/* Changes the view's profile, which can then no longer be written or merged, and fills in the rest
 * of the view but its title. */
struct error *selection_init(struct selection *selection, const struct filter *filter,
			     struct view *view);
void selection_fini(struct selection *selection);

/* Whether a sample of the original profile is in the view. If so, moves it there. */
bool selection_keeps(const struct selection *selection, struct profile_activity *activity);
