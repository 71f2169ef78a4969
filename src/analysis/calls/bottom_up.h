/* The rows of the bottom-up tree, a step at a time.
 *
 * It has a node for every frame of every distinct stack, so it is never built: each
 * row is worked out when it is its turn, and what lies below the threshold never is. */
#pragma once

#include "analysis/calls/outline.h"
#include "analysis/calls/upward_paths.h"

/* A stack with self cost, and how far up it has been followed. */
struct upward_stack {
	struct cost cost; // with its followers'
	uint32_t node, group;
	uint32_t follower; // the next to leave it, plus 1; or 0
	uint8_t flags;
};

/* A recursion has a stack for each depth, and all of them would climb it. So those that go the same
 * way follow the longest, at no cost, until their ways part. */
struct follower {
	struct upward_stack stack; // as it will be then
	uint32_t leaves_at;	   // the depth of the last row that they share
	bool is_last;		   // of its leader's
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
	VEC(struct follower) followers;
	struct upward_path *paths; // made on first need
};

/* Each appends to `branches`, the largest last: the topmost rows, or a row's callers. A row can be
 * climbed only once. */
struct error *bottom_up_init(struct bottom_up *walk, const struct call_tree *tree, uint64_t least);
struct error *bottom_up_climb(struct bottom_up *walk, struct upward_branch branch);
void bottom_up_fini(struct bottom_up *walk);

/* As outline_top_down. A row's total is the self cost of the topmost row, so far as it came through
 * this path of callers; and only the topmost rows have a self cost. */
struct error *outline_bottom_up(const struct call_tree *tree, uint64_t least,
				outline_visitor *visit, void *context);
