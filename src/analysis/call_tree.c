#include "analysis/call_tree.h"

#include "base/progress.h"

#define UNUSED_STACK 0

struct builder {
	struct call_tree *tree;
	const struct profile *profile;
	struct hash_index later_children;
};

static struct error *add_node(struct call_tree *tree, uint32_t parent, uint32_t group)
{
	bool added =
		vec_push(&tree->nodes, (struct call_node){parent, NO_INDEX, NO_INDEX, group}) &&
		vec_push(&tree->flags, 0);
	return added ? NULL : error_no_memory();
}

/* Moves *at to its child of this group. Most nodes have one child, which needs no hashing. */
static inline struct error *descend(struct builder *builder, uint32_t *at, uint32_t group)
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
	uint32_t hash = hash_u64((uint64_t)parent << 32 | group);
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

/* What building needs of a frame, packed so that a large table of them stays in the cache. */
struct frame_step {
	uint32_t group; // NO_INDEX if it has an inline chain
	uint8_t flags;
	bool is_inferred;
};

static struct frame_step *describe_frames(const struct builder *builder)
{
	const struct profile *profile = builder->profile;
	struct frame_step *steps = calloc(profile->frames.count + 1ULL, sizeof(*steps));
	for (uint32_t i = 0; steps && i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		bool alone = profile->locations.items[frame->location].caller == NO_INDEX;
		steps[i] = (struct frame_step){
			alone ? builder->tree->groups.of[frame->location] : NO_INDEX,
			frame->is_inlined ? CALL_INLINED : CALL_REAL,
			frame_origin_is_inferred(frame->origin),
		};
	}
	return steps;
}

static struct error *descend_chain(struct builder *builder, uint32_t *at, uint32_t frame,
				   uint8_t flags)
{
	uint32_t chain[PROFILE_MAX_CHAIN];
	const struct profile *profile = builder->profile;
	for (size_t left = profile_chain(profile, profile->frames.items[frame].location, chain);
	     left--; flags = CALL_INLINED) {
		TRY(descend(builder, at, builder->tree->groups.of[chain[left]]));
		builder->tree->flags.items[*at] |= flags;
	}
	return NULL;
}

static struct error *place_stacks(struct builder *builder, const struct frame_step *steps)
{
	struct call_tree *tree = builder->tree;
	const struct profile_stack *stacks = builder->profile->stacks.items;
	for (uint32_t i = 0; i < builder->profile->stacks.count; i++) {
		uint32_t *at = &tree->node_of_stack[i];
		if (*at == UNUSED_STACK)
			continue;
		struct profile_stack stack = stacks[i];
		if (stack.parent == NO_INDEX) {
			*at = CALL_TREE_ROOT;
			if (stack.end != STACK_COMPLETE)
				TRY(descend(builder, at,
					    id_map_get(&tree->groups.gaps, stack.end)));
			continue;
		}
		struct profile_stack caller = stacks[stack.parent];
		struct frame_step step = steps[stack.frame];
		if (caller.parent != NO_INDEX && steps[caller.frame].is_inferred &&
		    step.flags == CALL_REAL)
			step.flags |= CALL_INFERRED;
		*at = tree->node_of_stack[stack.parent];
		if (step.group == NO_INDEX) {
			TRY(descend_chain(builder, at, stack.frame, step.flags));
		} else {
			TRY(descend(builder, at, step.group));
			tree->flags.items[*at] |= step.flags;
		}
	}
	return NULL;
}

static struct error *build_nodes(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	struct call_tree *tree = builder->tree;
	uint32_t *node_of = tree->node_of_stack =
		calloc(profile->stacks.count + 1ULL, sizeof(uint32_t));
	AUTO(free) struct frame_step *steps = describe_frames(builder);
	if (!node_of || !steps)
		return error_no_memory();
	vec_each(total, &profile->totals)
		for (uint32_t stack = total->activity.stack;
		     stack != NO_INDEX && node_of[stack] == UNUSED_STACK;
		     stack = profile->stacks.items[stack].parent)
			node_of[stack] = NO_INDEX;
	TRY(add_node(tree, NO_INDEX, NO_INDEX));
	TRY(place_stacks(builder, steps));
	// A filter can hide every frame of a stack, and its samples still need a name.
	vec_each(total, &profile->totals)
		if (node_of[total->activity.stack] == CALL_TREE_ROOT)
			TRY(descend(builder, &node_of[total->activity.stack],
				    id_map_get(&tree->groups.gaps, STACK_COMPLETE)));
	return NULL;
}

static struct error *sum_totals(struct call_tree *tree, const struct profile *profile)
{
	tree->totals = calloc(tree->nodes.count, sizeof(*tree->totals));
	if (!tree->totals)
		return error_no_memory();
	vec_each(total, &profile->totals)
		cost_add(&tree->totals[tree->node_of_stack[total->activity.stack]], cost_of(total));
	for (uint32_t node = tree->nodes.count - 1; node > CALL_TREE_ROOT; node--)
		cost_add(&tree->totals[tree->nodes.items[node].parent], tree->totals[node]);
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

static struct error *sort_children(struct call_tree *tree)
{
	SCOPED(vec_fini) VEC(struct sibling) siblings = {0};
	struct call_node *nodes = tree->nodes.items;
	vec_each(parent, &tree->nodes) {
		if (parent->first_child == NO_INDEX ||
		    nodes[parent->first_child].next_sibling == NO_INDEX)
			continue;
		siblings.count = 0;
		for (uint32_t at = parent->first_child; at != NO_INDEX; at = nodes[at].next_sibling)
			if (!vec_push(&siblings, (struct sibling){tree->totals[at].weight,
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

struct error *call_tree_init(struct call_tree *tree, const struct view *view, enum group_by by)
{
	progress_post("adding up stacks", 0, 0);
	*tree = (struct call_tree){0};
	TRY(groups_init(&tree->groups, view->profile, by));
	struct builder builder = {tree, view->profile};
	struct error *err = build_nodes(&builder);
	hash_index_fini(&builder.later_children);
	TRY(err);
	TRY(sum_totals(tree, view->profile));
	return sort_children(tree);
}

void call_tree_fini(struct call_tree *tree)
{
	groups_fini(&tree->groups);
	vec_fini(&tree->nodes);
	vec_fini(&tree->flags);
	free(TAKE(tree->totals));
	free(TAKE(tree->node_of_stack));
}

struct cost call_tree_self(const struct call_tree *tree, uint32_t node)
{
	struct cost self = tree->totals[node];
	for (uint32_t child = tree->nodes.items[node].first_child; child != NO_INDEX;
	     child = tree->nodes.items[child].next_sibling)
		cost_subtract(&self, tree->totals[child]);
	return self;
}
