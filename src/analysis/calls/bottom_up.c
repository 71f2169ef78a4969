#include "analysis/calls/bottom_up.h"

enum { LEVELS_BETWEEN_JOINS = 64, FEW_STACKS = 32 };

void bottom_up_fini(struct bottom_up *walk)
{
	vec_fini(&walk->stacks);
	vec_fini(&walk->branches);
	vec_fini(&walk->followers);
	free(TAKE(walk->paths));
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

static int compare_followers(const void *left, const void *right)
{
	const struct follower *a = left, *b = right;
	return COMPARE(a->leaves_at, b->leaves_at);
}

/* Of the stacks that lead no others, makes the longest lead the rest. */
static struct error *join_followers(struct bottom_up *walk, struct upward_branch *branch)
{
	const struct call_tree *tree = walk->tree;
	const struct upward_path *paths = walk->paths = walk->paths ?: upward_paths_new(tree);
	if (!paths)
		return error_no_memory();
	struct upward_stack *stacks = walk->stacks.items + branch->first, *longest = NULL;
	for (struct upward_stack *stack = stacks; stack < stacks + branch->count; stack++)
		if (!stack->follower &&
		    (!longest || paths[stack->node].length > paths[longest->node].length))
			longest = stack;
	if (!longest)
		return NULL;
	struct upward_stack leader = *longest;
	*longest = stacks[--branch->count];
	uint32_t first = walk->followers.count, kept = 0;
	for (uint32_t i = 0; i < branch->count; i++) {
		struct follower follower = {.stack = stacks[i]};
		uint32_t node = stacks[i].node;
		uint32_t calls = stacks[i].follower
					 ? 0
					 : upward_paths_shared(paths, tree, node, leader.node);
		if (!calls) {
			stacks[kept++] = stacks[i];
			continue;
		}
		follower.stack.node = upward_paths_climb(paths, tree, node, calls);
		follower.leaves_at = branch->row.depth + calls;
		cost_add(&leader.cost, follower.stack.cost);
		if (!vec_push(&walk->followers, follower))
			return error_no_memory();
	}
	if (walk->followers.count > first) {
		qsort(walk->followers.items + first, walk->followers.count - first,
		      sizeof(struct follower), compare_followers);
		vec_last(&walk->followers)->is_last = true;
		leader.follower = first + 1;
	}
	stacks[kept] = leader;
	branch->count = kept + 1;
	return NULL;
}

/* A branch can only grow at the end of the list. */
static struct error *move_to_end(struct bottom_up *walk, struct upward_branch *branch)
{
	uint32_t end = walk->stacks.count;
	if (branch->first + branch->count == end)
		return NULL;
	if (!vec_resize(&walk->stacks, (uint64_t)end + branch->count))
		return error_no_memory();
	memcpy(walk->stacks.items + end, walk->stacks.items + branch->first,
	       branch->count * sizeof(struct upward_stack));
	branch->first = end;
	return NULL;
}

static struct error *release_followers(struct bottom_up *walk, struct upward_branch *branch,
				       uint32_t leader)
{
	for (uint32_t next; (next = walk->stacks.items[branch->first + leader].follower);) {
		struct follower follower = walk->followers.items[next - 1];
		if (follower.leaves_at > branch->row.depth)
			break;
		TRY(move_to_end(walk, branch));
		struct upward_stack *stack = &walk->stacks.items[branch->first + leader];
		stack->follower = follower.is_last ? 0 : next + 1;
		cost_subtract(&stack->cost, follower.stack.cost);
		if (!vec_push(&walk->stacks, follower.stack))
			return error_no_memory();
		branch->count++;
	}
	return NULL;
}

struct error *bottom_up_climb(struct bottom_up *walk, struct upward_branch branch)
{
	for (uint32_t i = 0; walk->followers.count && i < branch.count; i++)
		TRY(release_followers(walk, &branch, i));
	if (branch.count > FEW_STACKS &&
	    branch.row.depth % LEVELS_BETWEEN_JOINS == LEVELS_BETWEEN_JOINS - 1)
		TRY(join_followers(walk, &branch));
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
