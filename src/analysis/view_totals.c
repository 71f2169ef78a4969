#include "analysis/view_totals.h"

#include "base/containers/huge_pages.h"

bool *view_sampled_threads(const struct view *view)
{
	bool *threads = huge_pages_calloc(view->profile->threads.count, sizeof(bool));
	if (threads && view->by_thread) {
		vec_each(block, &view->by_thread->blocks) {
			struct total_walk walk = total_walk_blocks(view->by_thread, block, 1);
			threads[block->thread] |= total_walk_next(&walk);
		}
	} else if (threads) {
		vec_each(total, &view->profile->totals)
			threads[total->activity.thread] = true;
	}
	return threads;
}

struct error *view_keep_threads(struct view *view, const bool *threads)
{
	struct profile *profile = view->profile;
	if (!memchr(threads, false, profile->threads.count))
		return NULL;
	if (view->by_thread) {
		thread_totals_keep(view->by_thread, threads);
		return thread_totals_give_sums(view->by_thread, profile);
	}
	uint32_t kept = 0;
	vec_each(total, &profile->totals)
		if (threads[total->activity.thread])
			profile->totals.items[kept++] = *total;
	profile->totals.count = kept;
	return NULL;
}

struct cost view_whole(const struct view *view)
{
	struct cost whole = {0};
	vec_each(total, &view->profile->totals)
		cost_add(&whole, cost_of(total));
	return whole;
}
