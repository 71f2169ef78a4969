/* The heat map in a page: the self cost of the hottest functions on each rank of a job. */
#pragma once

#include "report/html_forest.h"

/* Writes "ranks", which is null unless the view has several. The forest holds only that view. */
struct error *html_ranks_write(const struct view *view, const struct html_forest *forest,
			       struct html_output *output);
