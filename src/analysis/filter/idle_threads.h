/* Finds the threads that only sleep, such as a runtime's helpers and an unused pool. Under --wall
 * each would weigh as much as a thread that works all the time. */
#pragma once

#include "analysis/view.h"

/* Gives a flag for each thread, for the caller to free, or NULL if nothing was blocked. */
struct error *idle_threads_find(const struct view *view, bool **out);

/* Takes their totals out of the view, and clears their flags in `kept`, unless the sleep is most
 * of what there is to see. The view counts them, and their weight. */
struct error *idle_threads_drop(struct view *view, const bool *idle, bool *kept);
