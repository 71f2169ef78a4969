/* A view's stacks as people think of them: paths of functions (or lines, files or modules) from the
 * outermost down, in which inlined calls are ordinary nodes. Every figure of a report is a sum over
 * this tree, and so comes from whole stacks. */
#pragma once

#include "analysis/calls/groups.h"
#include "analysis/view.h"

/* How the calls that a node stands for were made. It can stand for several kinds. */
enum call_flag {
	CALL_REAL = 1 << 0,
	CALL_INLINED = 1 << 1,
	CALL_INFERRED = 1 << 2, // it or its caller was worked out, and not read
};

/* A parent comes before its children. Once sorted, those are linked with the largest total first.
 */
struct call_node {
	uint32_t parent, first_child, next_sibling; // or NO_INDEX
	uint32_t group;
	uint32_t cost;
};

/* Most nodes only pass their time on to one callee, and share its cost. */
struct call_cost {
	struct cost total;
	struct cost self; // of its owner
	uint32_t owner;
};

enum { CALL_TREE_ROOT = 0 };

struct call_tree {
	struct groups groups;
	/* The root has no group and no self cost. A cut stack hangs below its "[cut: REASON]". */
	VEC(struct call_node) nodes;
	VEC(uint8_t) flags; // enum call_flag, by node
	VEC(struct call_cost) costs;
	uint32_t *node_of_stack; // for every stack that the view has a total for
	bool *has_unnamed;	 // by group, in its self cost; NULL unless the view folds that
};

/* `by` must group code. The view's profile must outlive the tree. */
struct error *call_tree_init(struct call_tree *tree, const struct view *view, enum group_by by);
void call_tree_fini(struct call_tree *tree);

/* Its two halves. Sums need no order. */
struct error *call_tree_init_unsorted(struct call_tree *tree, const struct view *view,
				      enum group_by by);
struct error *call_tree_sort(struct call_tree *tree);

static inline struct cost call_tree_total(const struct call_tree *tree, uint32_t node)
{
	return tree->costs.items[tree->nodes.items[node].cost].total;
}

static inline struct cost call_tree_self(const struct call_tree *tree, uint32_t node)
{
	const struct call_cost *cost = &tree->costs.items[tree->nodes.items[node].cost];
	return cost->owner == node ? cost->self : (struct cost){0};
}

static inline const struct group *call_tree_group(const struct call_tree *tree, uint32_t node)
{
	return &tree->groups.list.items[tree->nodes.items[node].group];
}

/* A later node that a walk is likely to come to soon, for prefetching: a run of calls without
 * branches has consecutive numbers. */
static inline uint32_t call_tree_ahead(const struct call_tree *tree, uint32_t node)
{
	return MIN(node + 4, tree->nodes.count - 1);
}

/* Visits each node but the root twice, before and after its children, without recursion:
 *
 *	for (struct call_walk walk = {tree}; call_walk_next(&walk);)
 *
 * Setting `leaving` on entering a node skips its children and its second visit. */
struct call_walk {
	const struct call_tree *tree;
	uint32_t node, depth; // the root's children have depth 1
	bool leaving;
};

/* The way to a node's next sibling is far, in memory and often in time. */
static inline void call_walk_enter(struct call_walk *walk, uint32_t node)
{
	const struct call_node *nodes = walk->tree->nodes.items;
	walk->node = node;
	walk->leaving = false;
	prefetch(&walk->tree->costs.items[nodes[node].cost].total);
	prefetch(&walk->tree->costs.items[nodes[node].cost].owner);
	if (nodes[node].next_sibling == NO_INDEX)
		return;
	prefetch(&walk->tree->flags.items[nodes[node].next_sibling]);
	for (size_t line = 0; line < 4; line++)
		prefetch((const char *)&nodes[nodes[node].next_sibling] + 64 * line);
}

static inline bool call_walk_next(struct call_walk *walk)
{
	const struct call_node *node = &walk->tree->nodes.items[walk->node];
	if (!walk->leaving && node->first_child != NO_INDEX) {
		call_walk_enter(walk, node->first_child);
		walk->depth++;
	} else if (!walk->leaving) {
		walk->leaving = true;
	} else if (node->next_sibling != NO_INDEX) {
		call_walk_enter(walk, node->next_sibling);
	} else {
		walk->node = node->parent;
		walk->depth--;
	}
	return walk->node != CALL_TREE_ROOT;
}
