/* The call graph. An arc means that one function directly called another in a sampled stack, and
 * its cost is that of those stacks: nothing is apportioned. */
#pragma once

#include "analysis/calls/flat.h"

struct arc {
	uint32_t caller; // a group: "[cut: REASON]" above a cut stack, NO_INDEX above a whole one
	uint32_t callee;
	uint8_t flags;		// enum call_flag
	uint64_t entering_self; // the part of entering.weight that is the callee's own

	/* The samples in which this call is the callee's outermost. Over all the arcs into a
	 * function these add up to its total. */
	struct cost entering;
	struct cost total; // with this call anywhere, each once: more than that only in recursion
};

struct arcs {
	VEC(struct arc) list; // by callee, then the largest first
	uint32_t *by_caller;  // the same arcs' numbers, by caller, then the largest first
	/* By group, with one more at the end: where its arcs begin in each of the two. */
	uint32_t *first_in, *first_out;
};

/* Also does what flat_init() would, in the same walk. `by` must group code. */
struct error *arcs_init(struct arcs *arcs, struct flat *flat, const struct view *view,
			enum group_by by);

/* The same for a tree that is there already. */
struct error *arcs_init_from(struct arcs *arcs, const struct call_tree *tree);
void arcs_fini(struct arcs *arcs);
