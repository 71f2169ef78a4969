#include "analysis/calls/call_tree.h"

#include <assert.h>

#include "analysis/calls/unnamed_code.h"
#include "analysis/source/frame_kinds.h"
#include "base/containers/huge_pages.h"
#include "base/progress.h"

#define UNUSED_STACK 0

struct builder {
	struct call_tree *tree;
	const struct profile *profile;
	struct hash_index later_children;
	struct frame_step *steps; // by frame
	VEC(uint32_t) chains;
	bool folds_unnamed;
};

static void builder_fini(struct builder *builder)
{
	hash_index_fini(&builder->later_children);
	free(builder->steps);
	vec_fini(&builder->chains);
}

static inline struct error *add_node(struct call_tree *tree, uint32_t parent, uint32_t group)
{
	bool added = vec_push(&tree->nodes, (struct call_node){.parent = parent,
							       .first_child = NO_INDEX,
							       .next_sibling = NO_INDEX,
							       .group = group,
							       .cost = NO_INDEX}) &&
		     vec_push(&tree->flags, 0);
	return added ? NULL : error_no_memory();
}

static inline uint32_t hash_child(uint32_t parent, uint32_t group)
{
	return hash_u64((uint64_t)parent << 32 | group);
}

/* Moves *at to its child of this group. Most nodes have one child, which needs no hashing. */
static inline __attribute__((always_inline)) struct error *descend(struct builder *builder,
								   uint32_t *at, uint32_t group)
{
	struct call_tree *tree = builder->tree;
	struct call_node *nodes = tree->nodes.items;
	uint32_t parent = *at, first = nodes[parent].first_child, added = tree->nodes.count;
	if (first == NO_INDEX) {
		*at = nodes[parent].first_child = added;
		return add_node(tree, parent, group);
	}
	*at = first;
	if (nodes[first].group == group)
		return NULL;
	uint32_t hash = hash_child(parent, group);
	hash_index_each(child, &builder->later_children, hash) {
		*at = child;
		if (nodes[child].parent == parent && nodes[child].group == group)
			return NULL;
	}
	TRY(add_node(tree, parent, group));
	nodes = tree->nodes.items;
	nodes[added].next_sibling = nodes[first].next_sibling;
	*at = nodes[first].next_sibling = added;
	return hash_index_add(&builder->later_children, hash, added) ? NULL : error_no_memory();
}

/* What building needs of a frame, packed so that one fetch from memory brings it all. */
struct frame_step {
	uint32_t groups[3]; // of its chain, outermost first; or a longer one's place in `chains`
	uint16_t length;
	uint8_t flags;
	bool is_inferred : 1; // and so are its calls
	bool may_fold : 1;
};

static struct error *describe_frames(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	builder->steps = huge_pages_calloc(profile->frames.count, sizeof(*builder->steps));
	if (!builder->steps)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		uint32_t chain[PROFILE_MAX_CHAIN];
		size_t length = profile_chain(profile, frame->location, chain);
		struct frame_step *step = &builder->steps[i];
		*step = (struct frame_step){.groups = {builder->chains.count},
					    .length = length,
					    .flags = frame->is_inlined ? CALL_INLINED : CALL_REAL,
					    .is_inferred = frame_origin_is_inferred(frame->origin)};
		step->flags |= frame->origin == FRAME_TAIL_CALL ? CALL_INFERRED : 0;
		step->may_fold = builder->folds_unnamed && length == 1 &&
				 profile_function_at(profile, frame->location)->flags &
					 PROFILE_FUNCTION_UNNAMED;
		uint32_t *groups = step->groups;
		if (length > COUNT_OF(step->groups)) {
			if (!vec_resize(&builder->chains, builder->chains.count + length))
				return error_no_memory();
			groups = &builder->chains.items[step->groups[0]];
		}
		while (length--)
			*groups++ = builder->tree->groups.of[chain[length]];
	}
	return NULL;
}

static uint32_t owner_stack(const struct builder *builder, struct profile_stack stack)
{
	bool may_fold = builder->folds_unnamed && stack.parent != NO_INDEX &&
			builder->steps[stack.frame].may_fold;
	return may_fold ? unnamed_code_owner(builder->profile, stack) : NO_INDEX;
}

/* The node that a stack's unnamed function counts for, or NO_INDEX. */
static uint32_t owner_node(const struct builder *builder, struct profile_stack stack)
{
	const struct profile *profile = builder->profile;
	uint32_t owner = owner_stack(builder, stack);
	if (owner == NO_INDEX)
		return NO_INDEX;
	uint32_t node = builder->tree->node_of_stack[owner];
	const struct group *group = call_tree_group(builder->tree, node);
	// A program without any names would be left with one row.
	bool is_named = !(profile->functions.items[group->row].flags & PROFILE_FUNCTION_UNNAMED);
	return is_named || module_is_library(group->module) ? node : NO_INDEX;
}

static struct error *mark_owners(const struct builder *builder)
{
	struct call_tree *tree = builder->tree;
	tree->has_unnamed = huge_pages_calloc(tree->groups.list.count, sizeof(bool));
	if (!tree->has_unnamed)
		return error_no_memory();
	vec_each(total, &builder->profile->totals) {
		uint32_t node =
			owner_node(builder, builder->profile->stacks.items[total->activity.stack]);
		if (node != NO_INDEX)
			tree->has_unnamed[tree->nodes.items[node].group] = true;
	}
	return NULL;
}

static struct error *place_stack(struct builder *builder, struct profile_stack stack, uint32_t *at)
{
	struct call_tree *tree = builder->tree;
	if (stack.parent == NO_INDEX) {
		*at = CALL_TREE_ROOT;
		return stack.end == STACK_COMPLETE
			       ? NULL
			       : descend(builder, at, id_map_get(&tree->groups.gaps, stack.end));
	}
	if ((*at = owner_node(builder, stack)) != NO_INDEX)
		return NULL;
	struct profile_stack caller = builder->profile->stacks.items[stack.parent];
	// A gap between this and an owner that has turned it down.
	if (caller.parent != NO_INDEX && tree->node_of_stack[stack.parent] == UNUSED_STACK)
		TRY(place_stack(builder, caller, &tree->node_of_stack[stack.parent]));
	const struct frame_step *step = &builder->steps[stack.frame];
	const uint32_t *groups = step->length > COUNT_OF(step->groups)
					 ? &builder->chains.items[step->groups[0]]
					 : step->groups;
	assert(groups);
	uint8_t flags = step->flags;
	if (caller.parent != NO_INDEX && builder->steps[caller.frame].is_inferred &&
	    flags == CALL_REAL)
		flags |= CALL_INFERRED;
	*at = tree->node_of_stack[stack.parent];
	for (size_t i = 0; i < step->length; i++, flags = CALL_INLINED) {
		TRY(descend(builder, at, groups[i]));
		tree->flags.items[*at] |= flags;
	}
	return NULL;
}

/* A stack that branches off an earlier one leads through four places in memory, each known from
 * the last. A chain of calls needs none of them. */
static inline void fetch_ahead(const struct builder *builder, uint32_t row)
{
	const struct profile_stack *stacks = builder->profile->stacks.items;
	const struct call_tree *tree = builder->tree;
	const struct profile_stack *coming = &stacks[row + FETCH_AHEAD];
	if (row + 3ULL * FETCH_AHEAD >= builder->profile->stacks.count)
		return;
	if (coming[2 * FETCH_AHEAD].parent != NO_INDEX) {
		prefetch(&builder->steps[coming[2 * FETCH_AHEAD].frame]);
		prefetch(&tree->node_of_stack[coming[2 * FETCH_AHEAD].parent]);
		prefetch(&stacks[coming[2 * FETCH_AHEAD].parent]);
	}
	if (coming[FETCH_AHEAD].parent < row) {
		const struct call_node *node =
			&tree->nodes.items[tree->node_of_stack[coming[FETCH_AHEAD].parent]];
		prefetch(node);
		prefetch(node + 2); // its first child, as a rule
	}
	if (coming->parent < row)
		prefetch(&builder->later_children
				  .slots[hash_child(tree->node_of_stack[coming->parent],
						    builder->steps[coming->frame].groups[0]) &
					 builder->later_children.mask]);
}

/* Only these get a node, so that every node has some cost below it. */
static void mark_used_stacks(const struct builder *builder)
{
	const struct profile *profile = builder->profile;
	uint32_t *node_of = builder->tree->node_of_stack;
	vec_each(total, &profile->totals)
		node_of[total->activity.stack] = NO_INDEX;
	for (uint32_t i = profile->stacks.count; i--;) {
		struct profile_stack stack = profile->stacks.items[i];
		if (node_of[i] == UNUSED_STACK || stack.parent == NO_INDEX)
			continue;
		uint32_t owner = owner_stack(builder, stack);
		node_of[owner == NO_INDEX ? stack.parent : owner] = NO_INDEX;
	}
}

static struct error *place_stacks(struct builder *builder)
{
	const struct profile_stack *stacks = builder->profile->stacks.items;
	uint32_t *node_of = builder->tree->node_of_stack;
	for (uint32_t i = 0; i < builder->profile->stacks.count; i++) {
		fetch_ahead(builder, i);
		if (node_of[i] != UNUSED_STACK)
			TRY(place_stack(builder, stacks[i], &node_of[i]));
	}
	return NULL;
}

static bool has_unnamed_functions(const struct profile *profile)
{
	vec_each(function, &profile->functions)
		if (function->flags & PROFILE_FUNCTION_UNNAMED)
			return true;
	return false;
}

static struct error *build_nodes(struct call_tree *tree, const struct view *view)
{
	const struct profile *profile = view->profile;
	SCOPED(builder_fini) struct builder builder = {.tree = tree, .profile = profile};
	builder.folds_unnamed = view->folds_unnamed && group_by_is_function(tree->groups.by) &&
				has_unnamed_functions(profile);
	uint32_t count = profile->stacks.count;
	uint32_t *node_of = tree->node_of_stack = huge_pages_calloc(count, sizeof(uint32_t));
	uint64_t likely = count + count / 2ULL;
	if (!node_of || !huge_pages_reserve(&tree->nodes, likely) ||
	    !huge_pages_reserve(&tree->flags, likely) ||
	    !hash_index_reserve(&builder.later_children, MIN(profile->totals.count, count / 8)))
		return error_no_memory();
	TRY(describe_frames(&builder));
	mark_used_stacks(&builder);
	TRY(add_node(tree, NO_INDEX, NO_INDEX));
	TRY(place_stacks(&builder));
	// A filter can hide every frame of a stack, and its samples still need a name.
	vec_each(total, &profile->totals)
		if (node_of[total->activity.stack] == CALL_TREE_ROOT)
			TRY(descend(&builder, &node_of[total->activity.stack],
				    id_map_get(&tree->groups.gaps, STACK_COMPLETE)));
	return builder.folds_unnamed ? mark_owners(&builder) : NULL;
}

/* NULL without memory. */
static inline struct call_cost *own_cost(struct call_tree *tree, uint32_t node)
{
	uint32_t *row = &tree->nodes.items[node].cost;
	struct call_cost own = {.owner = node};
	if (*row != NO_INDEX && tree->costs.items[*row].owner == node)
		return &tree->costs.items[*row];
	if (*row != NO_INDEX)
		own.total = tree->costs.items[*row].total;
	*row = tree->costs.count;
	return vec_push(&tree->costs, own) ? vec_last(&tree->costs) : NULL;
}

static struct error *sum_totals(struct call_tree *tree, const struct profile *profile)
{
	struct call_node *nodes = tree->nodes.items;
	// There are fewer forks than leaves.
	uint64_t most = MIN(2ULL * profile->totals.count + 1, tree->nodes.count);
	if (!huge_pages_reserve(&tree->costs, most) || !own_cost(tree, CALL_TREE_ROOT))
		return error_no_memory();
	vec_each(total, &profile->totals) {
		const struct profile_total *coming =
			total + MIN(vec_last(&profile->totals) - total, FETCH_AHEAD);
		prefetch(&nodes[tree->node_of_stack[coming->activity.stack]]);
		struct call_cost *cost = own_cost(tree, tree->node_of_stack[total->activity.stack]);
		if (!cost)
			return error_no_memory();
		cost_add(&cost->self, cost_of(total));
		cost->total = cost->self;
	}
	for (uint32_t node = tree->nodes.count - 1; node > CALL_TREE_ROOT; node--) {
		prefetch(&nodes[nodes[node - MIN(node - 1, 8 * FETCH_AHEAD)].parent]);
		struct call_node *parent = &nodes[nodes[node].parent];
		if (parent->cost == NO_INDEX) {
			parent->cost = nodes[node].cost;
			continue;
		}
		struct call_cost *cost = own_cost(tree, nodes[node].parent);
		if (!cost)
			return error_no_memory();
		cost_add(&cost->total, call_tree_total(tree, node));
	}
	return NULL;
}

struct sibling {
	uint64_t weight;
	uint32_t group, node;
};

static int compare_siblings(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->group, b->group);
}

struct error *call_tree_sort(struct call_tree *tree)
{
	SCOPED(vec_fini) VEC(struct sibling) siblings = {0};
	struct call_node *nodes = tree->nodes.items;
	vec_each(parent, &tree->nodes) {
		if (parent->first_child == NO_INDEX ||
		    nodes[parent->first_child].next_sibling == NO_INDEX)
			continue;
		siblings.count = 0;
		for (uint32_t at = parent->first_child; at != NO_INDEX; at = nodes[at].next_sibling)
			if (!vec_push(&siblings, (struct sibling){call_tree_total(tree, at).weight,
								  nodes[at].group, at}))
				return error_no_memory();
		vec_sort(&siblings, compare_siblings);
		uint32_t *link = &parent->first_child;
		vec_each(sibling, &siblings) {
			*link = sibling->node;
			link = &nodes[sibling->node].next_sibling;
		}
		*link = NO_INDEX;
	}
	return NULL;
}

struct error *call_tree_init_unsorted(struct call_tree *tree, const struct view *view,
				      enum group_by by)
{
	progress_post("adding up stacks", 0, 0);
	*tree = (struct call_tree){0};
	TRY(groups_init(&tree->groups, view->profile, by));
	TRY(build_nodes(tree, view));
	return sum_totals(tree, view->profile);
}

struct error *call_tree_init(struct call_tree *tree, const struct view *view, enum group_by by)
{
	return call_tree_init_unsorted(tree, view, by) ?: call_tree_sort(tree);
}

void call_tree_fini(struct call_tree *tree)
{
	groups_fini(&tree->groups);
	vec_fini(&tree->nodes);
	vec_fini(&tree->flags);
	vec_fini(&tree->costs);
	free(TAKE(tree->has_unnamed));
	free(TAKE(tree->node_of_stack));
}
