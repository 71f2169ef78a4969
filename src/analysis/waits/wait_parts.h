/* Divides a view's totals among the objects of their calls.
 *
 * The totals are the authority: the profile's table of waits only divides them. That table is of
 * the whole run. So where --time or --region has cut a total, its figures do not hold, and its
 * object is named only if the total had no other. */
#pragma once

#include "analysis/view.h"

/* Like the rows of that table. What it does not explain of a blocked total is a part without a
 * `count`. Together the parts hold all blocked time, and running time in calls of I/O. */
typedef VEC(struct profile_wait) wait_part_list;

struct error *wait_parts_find(const struct view *view, wait_part_list *out);

/* Adds for each of those totals the one part that it would have if it were cut, without weight. */
struct error *wait_parts_find_cut(const struct view *view, wait_part_list *out);
