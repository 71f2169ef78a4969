#include "analysis/calls/outline.h"

struct error *outline_top_down(const struct call_tree *tree, uint64_t least, outline_visitor *visit,
			       void *context)
{
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		walk.leaving |= tree->totals[walk.node].weight < least;
		if (walk.leaving)
			continue;
		struct outline_row row = {
			.group = tree->nodes.items[walk.node].group,
			.depth = walk.depth - 1,
			.self = call_tree_self(tree, walk.node),
			.total = tree->totals[walk.node],
			.flags = tree->flags.items[walk.node],
		};
		TRY(visit(context, &row));
	}
	return NULL;
}

/* A stack with self cost, and how far up it has been followed. */
struct climber {
	struct cost cost;
	uint32_t node, group;
	uint8_t flags;
};

/* A row that is still to be visited, with the climbers that make it up. */
struct branch {
	struct outline_row row;
	uint32_t first, count;
};

struct climb {
	const struct call_tree *tree;
	uint64_t least;
	VEC(struct climber) climbers;
	VEC(struct branch) pending; // the next is the last
};

static void climb_fini(struct climb *climb)
{
	vec_fini(&climb->climbers);
	vec_fini(&climb->pending);
}

static int compare_climbers(const void *left, const void *right)
{
	const struct climber *a = left, *b = right;
	return COMPARE(a->group, b->group);
}

static int compare_branches(const void *left, const void *right)
{
	const struct outline_row *a = left, *b = right;
	return COMPARE(a->total.weight, b->total.weight) ?: COMPARE(b->group, a->group);
}

/* Makes a branch of each group that these climbers have reached. */
static struct error *split(struct climb *climb, uint32_t first, uint32_t count, uint32_t depth)
{
	struct climber *climbers = climb->climbers.items;
	uint32_t before = climb->pending.count;
	if (count > 1)
		qsort(climbers + first, count, sizeof(*climbers), compare_climbers);
	for (uint32_t at = first, end = first + count;
	     at < end && climbers[at].group != NO_INDEX;) {
		struct branch branch = {.row = {.group = climbers[at].group, .depth = depth},
					.first = at};
		for (; at < end && climbers[at].group == branch.row.group; at++, branch.count++) {
			cost_add(&branch.row.total, climbers[at].cost);
			branch.row.flags |= climbers[at].flags;
		}
		if (depth == 0)
			branch.row.self = branch.row.total;
		if (branch.row.total.weight >= climb->least && !vec_push(&climb->pending, branch))
			return error_no_memory();
	}
	if (climb->pending.count > before + 1)
		qsort(climb->pending.items + before, climb->pending.count - before,
		      sizeof(struct branch), compare_branches);
	return NULL;
}

struct error *outline_bottom_up(const struct call_tree *tree, uint64_t least,
				outline_visitor *visit, void *context)
{
	SCOPED(climb_fini) struct climb climb = {.tree = tree, .least = least};
	const struct call_node *nodes = tree->nodes.items;
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		struct climber climber = {.cost = call_tree_self(tree, node),
					  .node = node,
					  .group = nodes[node].group};
		if (!cost_is_zero(climber.cost) && !vec_push(&climb.climbers, climber))
			return error_no_memory();
	}
	TRY(split(&climb, 0, climb.climbers.count, 0));
	while (climb.pending.count) {
		struct branch branch = climb.pending.items[--climb.pending.count];
		TRY(visit(context, &branch.row));
		for (uint32_t i = 0; i < branch.count; i++) {
			struct climber *climber = &climb.climbers.items[branch.first + i];
			climber->flags = tree->flags.items[climber->node];
			climber->node = nodes[climber->node].parent;
			climber->group = nodes[climber->node].group;
		}
		TRY(split(&climb, branch.first, branch.count, branch.row.depth + 1));
	}
	return NULL;
}
