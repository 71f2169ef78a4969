/* A call tree as rows in reading order. */
#pragma once

#include "analysis/calls/call_tree.h"

struct outline_row {
	uint32_t group;
	uint32_t depth; // from 0
	struct cost self, total;
	uint8_t flags; // enum call_flag, of the call between this row and the one that it is under
};

typedef struct error *outline_visitor(void *context, const struct outline_row *row);

/* Visits the rows whose total weight is at least `least`, the largest of siblings first. */
struct error *outline_top_down(const struct call_tree *tree, uint64_t least, outline_visitor *visit,
			       void *context);
