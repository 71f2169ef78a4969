/* The call graph. An arc means that one function directly called another in a sampled stack, and
 * its cost is that of those stacks: nothing is apportioned. */
#pragma once

#include "analysis/call_tree.h"

struct arc {
	uint32_t caller; // a group: "[cut: REASON]" above a cut stack, NO_INDEX above a whole one
	uint32_t callee;
	/* The samples in which this call is the callee's outermost. Over all the arcs into a
	 * function these add up to its total. */
	struct cost entering;
	/* The samples with this call anywhere, each once. It is more than that only in recursion.
	 */
	struct cost total;
	uint8_t flags; // enum call_flag
};

struct arcs {
	VEC(struct arc) list; // by callee, then the largest first
	uint32_t *by_caller;  // the same arcs' numbers, by caller, then the largest first
	/* By group, with one more at the end: where its arcs begin in each of the two. */
	uint32_t *first_in, *first_out;
};

struct error *arcs_init(struct arcs *arcs, const struct call_tree *tree);
void arcs_fini(struct arcs *arcs);
