/* A narrower view of a view, which stays as it is. So a new filter needs no reload. The overlay
 * shares all tables but those that its filter changes. */
#pragma once

#include "analysis/filter/narrowing.h"

/* Zeroed, it can be finished. It must not move, nor outlive the view beneath. */
struct overlay {
	struct view view;
	struct narrowing narrowing;

	// Private.
	struct profile profile;
	bool owns_stacks;
};

/* What of a filter must be applied in loading: overlays can do all the rest. */
struct filter overlay_base_filter(const struct filter *filter);

/* `costs` has one for each total beneath, to stand in its place; or it is NULL. */
MUST_USE struct error *overlay_init(struct overlay *overlay, const struct view *beneath,
				    const struct cost *costs, const struct filter *filter);
void overlay_fini(struct overlay *overlay);
