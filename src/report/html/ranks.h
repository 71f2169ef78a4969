/* The heat map in a page: on each rank of a job, the cost of computing and of waiting, and the self
 * cost of the hottest functions. The column rank.weight holds those rows, one after the other. */
#pragma once

#include "report/html/forest.h"

/* Writes "ranks", if the view has several. The forest holds only that view. */
struct error *html_ranks_write(const struct view *view, const struct html_forest *forest,
			       struct html_output *output);
