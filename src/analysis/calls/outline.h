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
