/* Cuts a run into phases: stretches of time in which it does much the same, at much the same rate.
 *
 * Time is first cut into equal bins, each with its weight in each large branch of the call tree.
 * Neighbours are then joined, the most alike first, until all that are left differ both by much and
 * by more than sampling could explain. */
#pragma once

#include "analysis/calls/flat.h"
#include "analysis/timeline/sample_source.h"

struct phase {
	struct time_span span;
	struct cost cost;
	uint64_t running_weight;
	// Both are groups of the flat profile, or NO_INDEX.
	uint32_t within;  // most of its stacks pass through it, and not most of its neighbours'
	uint32_t hottest; // by self cost
	uint64_t within_weight, hottest_weight;
};

typedef VEC(struct phase) phase_list;

/* `functions` is the view's, by function. The phases follow one another without a gap. */
MUST_USE struct error *phases_find(const struct view *view, const struct flat *functions,
				   struct sample_source source, uint32_t most, phase_list *out);
