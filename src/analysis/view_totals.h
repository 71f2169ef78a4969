/* A view's totals, thread by thread.
 *
 * Where a view has `by_thread`, the totals of its profile are sums over its threads, and name none.
 * So whatever asks for a total's thread goes through here, which serves both kinds of view. */
#pragma once

#include "analysis/view.h"
#include "profile/thread_totals.h"

static inline struct total_walk view_walk(const struct view *view, bool needs_threads)
{
	const struct thread_totals *packed = needs_threads ? view->by_thread : NULL;
	return packed ? total_walk_blocks(packed, packed->blocks.items, packed->blocks.count)
		      : total_walk_plain(view->profile);
}

/* Declares `item`, a pointer to each total of each thread. */
#define view_each_total(item, view) total_walk_each(item, view_walk(view, true))

/* Gives a flag for each thread, for the caller to free: whether it has a total. NULL without
 * memory. */
bool *view_sampled_threads(const struct view *view);

/* Takes out the totals of the threads without a flag. */
MUST_USE struct error *view_keep_threads(struct view *view, const bool *threads);

struct cost view_whole(const struct view *view);
