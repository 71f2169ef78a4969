/* The heat map in a page: on each rank of a job, the cost of computing and of waiting, that of
 * each call of MPI, and the self cost of the hottest functions.
 *
 *	rank.weight	those rows, one after the other
 *	leaf.row	for each of the three kinds that has rows: each leaf's row plus 1, or 0
 */
#pragma once

#include "report/html/forest.h"

/* Writes "ranks", if the view has several. The forest holds only that view. */
struct error *html_ranks_write(const struct view *view, const struct html_forest *forest,
			       struct html_output *output);
