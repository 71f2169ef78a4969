/* The filters that choose threads, states and stacks, or change stacks. They come after all that a
 * selection does for any view, so they can be applied afresh to a copy: see overlay.h. */
#pragma once

#include "analysis/filter/filter.h"
#include "analysis/view.h"

struct narrowing {
	unsigned kept_states; // a bit for each enum profile_state
	bool *threads;	      // which are kept
	uint32_t *stacks;     // the new number of each, or NO_INDEX; NULL if all stay as they are
	bool *waiting;	      // by function
};

/* Checks what can be checked without a profile. */
struct error *narrowing_check(const struct filter *filter);

/* Whether it changes the tables of stacks, frames and locations, and not only totals and waits. */
bool narrowing_rewrites_stacks(const struct filter *filter);

/* Of a zeroed narrowing. Adds to the view's `unfiltered_weight`. */
struct error *narrowing_init(struct narrowing *narrowing, const struct filter *filter,
			     struct view *view);
void narrowing_fini(struct narrowing *narrowing);

/* Whether an activity of the view as it was is still in it, whatever its thread. If so, moves it
 * there. */
static inline bool narrowing_keeps_stack(const struct narrowing *narrowing,
					 struct profile_activity *activity)
{
	if (narrowing->stacks)
		activity->stack = narrowing->stacks[activity->stack];
	return activity->stack != NO_INDEX && narrowing->kept_states >> activity->state & 1;
}

static inline bool narrowing_keeps(const struct narrowing *narrowing,
				   struct profile_activity *activity)
{
	return narrowing_keeps_stack(narrowing, activity) && narrowing->threads[activity->thread];
}
