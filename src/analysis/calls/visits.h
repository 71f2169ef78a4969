/* The stacks whose last frame is one of some chosen frames, as a tree. A walk over it can count a
 * cost once for a place, however often recursion has led there. */
#pragma once

#include "analysis/view.h"

struct visit {
	uint32_t frame;
	uint32_t parent, first_child, next_sibling; // 0 for none
	struct cost self, total;
};

/* It is called before a visit's children, and after them. */
typedef void visit_passer(void *context, const struct visit *visit, bool leaving);

/* `of_frame` is NO_INDEX for the frames that are not chosen. */
MUST_USE struct error *visits_walk(const struct profile *profile, const uint32_t *of_frame,
				   visit_passer *pass, void *context);
