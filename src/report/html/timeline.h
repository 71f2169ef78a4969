/* A page's samples, summed by cell, lane and tick.
 *
 * A cell is a leaf or a part of one (cells.h), and a lane is a thread (lanes.h). Time is cut into
 * ticks, the longer the more samples there are, and the page selects whole ticks: so its figures
 * are exact, and its size grows more slowly than the profile. The entries of each cell
 * (cell.entries) are in order:
 *
 *	entry.place	slot * ticks + tick, less that of the cell's entry before; see lanes.h
 *	entry.span	the ticks that it fills; more than 1 only in the middle of a long wait
 *	entry.samples
 *	entry.weight	signed, less samples * period
 */
#pragma once

#include "report/html/forest.h"
#include "report/html/page.h"
#include "report/html/tallies.h"

/* A comparison, or a profile without times, has a single tick. */
struct error *html_timeline_write(const struct html_page *page, const struct html_forest *forest,
				  const struct html_tallies *tallies, struct html_output *output);
