/* A call tree as rows in reading order, top-down or bottom-up.
 *
 * The bottom-up tree has a node for every frame of every distinct stack, so it is never built: each
 * row is worked out when it is its turn, and what lies below the threshold never is. */
#pragma once

#include "analysis/calls/call_tree.h"

struct outline_row {
	uint32_t group;
	uint32_t depth; // from 0
	struct cost self, total;
	uint8_t flags; // enum call_flag, of the call between this row and the one that it is under
};

typedef struct error *outline_visitor(void *context, const struct outline_row *row);

/* Both visit the rows whose total weight is at least `least`, the largest of siblings first. */
struct error *outline_top_down(const struct call_tree *tree, uint64_t least, outline_visitor *visit,
			       void *context);

/* Here a row's total is the self cost of the topmost row, so far as it came through this path of
 * callers; and only the topmost rows have a self cost. */
struct error *outline_bottom_up(const struct call_tree *tree, uint64_t least,
				outline_visitor *visit, void *context);

/* ---- The same a step at a time, for a tree that a person opens ---- */

/* A stack with self cost, and how far up it has been followed. */
struct upward_stack {
	struct cost cost;
	uint32_t node, group;
	uint8_t flags;
};

/* A row, with the stacks that make it up. */
struct upward_branch {
	struct outline_row row;
	uint32_t first, count;
};

struct bottom_up {
	const struct call_tree *tree;
	uint64_t least;
	VEC(struct upward_stack) stacks;
	VEC(struct upward_branch) branches;
};

/* Each appends to `branches`, the largest last: the topmost rows, or a row's callers. A row can be
 * climbed only once. */
struct error *bottom_up_init(struct bottom_up *walk, const struct call_tree *tree, uint64_t least);
struct error *bottom_up_climb(struct bottom_up *walk, struct upward_branch branch);
void bottom_up_fini(struct bottom_up *walk);
