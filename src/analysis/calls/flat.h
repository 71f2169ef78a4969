/* Self and total cost of each group. A sample counts once in a total, however often the group is
 * on its stack. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/view_totals.h"

struct flat_row {
	uint32_t group;
	struct cost self, total;
	uint64_t runnable; // a part of both weights, since it has no callers
};

struct flat {
	struct call_tree tree; // unsorted; when not grouping code, only its groups are set
	struct cost whole;
	uint32_t *process_counts;  // by command: of its processes that were sampled; else NULL
	VEC(struct flat_row) rows; // of the groups that were sampled, hottest self first
};

struct error *flat_init(struct flat *flat, const struct view *view, enum group_by by);
void flat_fini(struct flat *flat);

/* Adds each group's total to `rows`, which are by group. */
typedef struct error *flat_totaller(void *context, const struct call_tree *tree,
				    struct flat_row *rows);

/* flat_init() for an analysis that comes by the totals of code anyway. */
struct error *flat_init_by(struct flat *flat, const struct view *view, enum group_by by,
			   flat_totaller *add_totals, void *context);

/* Appends a row for each module, thread, process or rank that has no samples. */
struct error *flat_add_unsampled(struct flat *flat, const struct view *view);

void flat_sort_by_total(struct flat *flat);

static inline const struct group *flat_group(const struct flat *flat, uint32_t group)
{
	return &flat->tree.groups.list.items[group];
}

/* Declares `item`, a pointer to each of the view's totals, as finely as the groups need them. */
#define flat_each_total(item, flat, view) \
	total_walk_each(item, view_walk(view, !group_by_is_code((flat)->tree.groups.by)))

/* The group whose self cost an activity is. */
static inline uint32_t flat_group_of(const struct flat *flat, struct profile_activity activity)
{
	const struct call_tree *tree = &flat->tree;
	return group_by_is_code(tree->groups.by)
		       ? tree->nodes.items[tree->node_of_stack[activity.stack]].group
		       : tree->groups.of[activity.thread];
}
