/* How a cost is spread over the ranks of a job, or over threads: its members. */
#pragma once

#include "analysis/view_totals.h"

enum across { ACROSS_RANKS, ACROSS_THREADS };

struct members {
	enum across across;
	/* Ranks in ascending order, with samples or without; or a 0 for each lane of threads. */
	VEC(uint32_t) ids;
	/* Those of member m are from first[m] up to first[m + 1]. Processes without a rank, such as
	 * a launcher, are no members. */
	struct total_block *blocks;
	uint32_t *first;
	const struct thread_totals *of_view;
	struct thread_totals own; // if the view has none
};

/* `states` is as for thread_lanes_find, and of no use for ranks. */
struct error *members_init(struct members *members, const struct view *view, enum across across,
			   const uint32_t *states);
void members_fini(struct members *members);

static inline struct total_walk member_walk(const struct members *members, uint32_t member)
{
	return total_walk_blocks(members->of_view ?: &members->own,
				 &members->blocks[members->first[member]],
				 members->first[member + 1] - members->first[member]);
}

/* Declares `item`, a pointer to each total of one member. */
#define member_each_total(item, members, member) total_walk_each(item, member_walk(members, member))

/* Of weights. A member that has none counts as 0. */
struct spread {
	uint64_t sum, min, max;
	uint32_t thread_of_max; // a row of that member, which is the first of equals
	uint32_t members_with_any;
};

/* Gives a spread for each key, for the caller to free. A stack whose key is NO_INDEX is left out.
 */
struct error *spreads_find(const struct members *members, const uint32_t *key_of_stack,
			   uint32_t key_count, struct spread **out);

static inline double spread_mean(const struct spread *spread, const struct members *members)
{
	return members->ids.count ? (double)spread->sum / members->ids.count : 0;
}
