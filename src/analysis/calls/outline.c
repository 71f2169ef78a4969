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

void bottom_up_fini(struct bottom_up *walk)
{
	vec_fini(&walk->stacks);
	vec_fini(&walk->branches);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct upward_stack *a = left, *b = right;
	return COMPARE(a->group, b->group);
}

static int compare_branches(const void *left, const void *right)
{
	const struct outline_row *a = left, *b = right;
	return COMPARE(a->total.weight, b->total.weight) ?: COMPARE(b->group, a->group);
}

/* Makes a branch of each group that these climbers have reached. */
static struct error *split(struct bottom_up *walk, uint32_t first, uint32_t count, uint32_t depth)
{
	struct upward_stack *stacks = walk->stacks.items;
	uint32_t before = walk->branches.count;
	if (count > 1)
		qsort(stacks + first, count, sizeof(*stacks), compare_stacks);
	for (uint32_t at = first, end = first + count; at < end && stacks[at].group != NO_INDEX;) {
		struct upward_branch branch = {.row = {.group = stacks[at].group, .depth = depth},
					       .first = at};
		for (; at < end && stacks[at].group == branch.row.group; at++, branch.count++) {
			cost_add(&branch.row.total, stacks[at].cost);
			branch.row.flags |= stacks[at].flags;
		}
		if (depth == 0)
			branch.row.self = branch.row.total;
		if (branch.row.total.weight >= walk->least && !vec_push(&walk->branches, branch))
			return error_no_memory();
	}
	if (walk->branches.count > before + 1)
		qsort(walk->branches.items + before, walk->branches.count - before,
		      sizeof(struct upward_branch), compare_branches);
	return NULL;
}

struct error *bottom_up_init(struct bottom_up *walk, const struct call_tree *tree, uint64_t least)
{
	*walk = (struct bottom_up){.tree = tree, .least = least};
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		struct upward_stack stack = {.cost = call_tree_self(tree, node),
					     .node = node,
					     .group = tree->nodes.items[node].group};
		if (!cost_is_zero(stack.cost) && !vec_push(&walk->stacks, stack))
			return error_no_memory();
	}
	return split(walk, 0, walk->stacks.count, 0);
}

struct error *bottom_up_climb(struct bottom_up *walk, struct upward_branch branch)
{
	const struct call_node *nodes = walk->tree->nodes.items;
	for (uint32_t i = 0; i < branch.count; i++) {
		struct upward_stack *stack = &walk->stacks.items[branch.first + i];
		stack->flags = walk->tree->flags.items[stack->node];
		stack->node = nodes[stack->node].parent;
		stack->group = nodes[stack->node].group;
	}
	return split(walk, branch.first, branch.count, branch.row.depth + 1);
}

struct error *outline_bottom_up(const struct call_tree *tree, uint64_t least,
				outline_visitor *visit, void *context)
{
	SCOPED(bottom_up_fini) struct bottom_up walk = {0};
	TRY(bottom_up_init(&walk, tree, least));
	while (walk.branches.count) {
		struct upward_branch branch = walk.branches.items[--walk.branches.count];
		TRY(visit(context, &branch.row));
		TRY(bottom_up_climb(&walk, branch));
	}
	return NULL;
}
