/* A cell is those samples of a leaf that count in the same tallies. Most leaves have one, but a
 *line can have both vector and scalar code, or wait for another lock in each thread.
 *
 *	leaf.cells	how many it has
 *	cell.set	of tallies; see tallies.h
 */
#pragma once

#include "report/html/forest.h"
#include "report/html/tallies.h"

struct html_cells {
	VEC(uint64_t) list; // the leaf and the set of each, in order
	/* For the run that was added last. A stack with several cells has NO_INDEX. */
	VEC(uint32_t) of_stack;
	struct id_map of_activity;
};

/* Runs come in order, into zeroed cells. `tallies` may be empty. */
struct error *html_cells_add(struct html_cells *cells, const struct profile *profile,
			     const struct html_tree *tree, const struct html_tallies *tallies);
struct error *html_cells_write(const struct html_cells *cells, uint32_t leaves,
			       struct html_output *output);
void html_cells_fini(struct html_cells *cells);

static inline uint64_t html_activity_key(const struct profile_activity *activity)
{
	return (uint64_t)activity->stack << 32 |
	       (activity->thread * PROFILE_STATE_COUNT + activity->state);
}

/* The profile must have a total of this activity. */
static inline uint32_t html_cell_of(const struct html_cells *cells,
				    const struct profile_activity *activity)
{
	uint32_t cell = cells->of_stack.items[activity->stack];
	return cell != NO_INDEX ? cell
				: id_map_get(&cells->of_activity, html_activity_key(activity));
}
