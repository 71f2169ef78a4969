/* The tables of waits and of I/O in a page, and how their times follow the selection.
 *
 * Each thread's time in one stack and state is a tally. As analysis/waits/wait_parts.h says, all of
 * it is divided among its parts, and less than all goes to one part for the cut.
 *
 *	wait.tally	less that of the part before, signed
 *	wait.blocked	1, or 0 for running time
 *	wait.weight	0 in the part for the cut
 *	wait.site	its row of "wait_sites" plus 1, or 0
 *	wait.file	likewise of "io"
 */
#pragma once

#include "report/html/tallies.h"

struct error *html_waits_write(const struct view *view, struct html_tallies *tallies,
			       struct html_output *output);
