/* What perfect balance would save.
 *
 * Ranks that are slow in different phases have equal totals, and yet each waits for the other. So
 * the work is compared at every node of the call tree. The savings of a node's children add up as
 * far as there is waiting under that node: ranks that do different things side by side lose
 * nothing.
 */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/parallel/spread.h"

/* In weight, of one member. */
struct savings {
	uint64_t whole;
	uint64_t *of_group; // with all that it calls
};

/* `state_of_stack` is as in parallel_states, and may be NULL. */
struct error *savings_init(struct savings *savings, const struct view *view,
			   const struct call_tree *tree, const struct members *members,
			   const uint32_t *state_of_stack);
void savings_fini(struct savings *savings);
