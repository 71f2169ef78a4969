/* How the figures of an analysis follow a page's selection, without the page knowing the analysis.
 *
 * A tally is a figure that is a sum of samples, such as the time in one loop. Each total of the
 * profile is given the set of tallies that it counts in, and the page adds the selected weight to
 * those. A set is a number: 0 for the empty one, a tally, or the union of two earlier sets.
 *
 *	set.left	the set's own number less the first of the two; 0 in a tally
 *	set.right	the second
 */
#pragma once

#include "analysis/view.h"
#include "base/containers/id_map.h"
#include "report/html/blocks.h"

struct html_set {
	uint32_t left, right;
};

/* Failure is sticky, and html_tallies_write() reports it. */
struct html_tallies {
	VEC(struct html_set) sets;
	struct id_map unions;
	VEC(uint32_t) of_total; // a set for each
	bool failed;
};

/* Of zeroed tallies. */
struct error *html_tallies_init(struct html_tallies *tallies, const struct profile *profile);
void html_tallies_fini(struct html_tallies *tallies);

/* Returns *tally, after making a new one there if it is 0. */
uint32_t html_tally(struct html_tallies *tallies, uint32_t *tally);

/* The two sets must have no tally in common. */
uint32_t html_tallies_join(struct html_tallies *tallies, uint32_t left, uint32_t right);

/* Makes a total count in the tallies of a set too. */
static inline void html_tallies_count(struct html_tallies *tallies, uint32_t total, uint32_t set)
{
	tallies->of_total.items[total] =
		html_tallies_join(tallies, tallies->of_total.items[total], set);
}

struct error *html_tallies_write(const struct html_tallies *tallies, struct html_output *output);
