/* The rows of the browser's four lists: functions, the call tree, the inverted tree, and one
 * function's callers and callees. */
#pragma once

#include "analysis/calls/bottom_up.h"
#include "report/terminal/model.h"

enum row_kind { ROW_PLAIN, ROW_CLOSED, ROW_OPEN, ROW_CALLER, ROW_CALLEE };

struct call_row {
	uint64_t key; // the same for the same row, under any filter
	uint64_t self, total, blocked;
	uint32_t group, depth;
	uint8_t kind;  // enum row_kind
	uint8_t flags; // enum call_flag
};

typedef VEC(struct call_row) call_rows;

enum row_order { ORDER_BY_SELF, ORDER_BY_TOTAL, ORDER_BY_NAME, ORDER_COUNT };

/* All of these append. */
MUST_USE struct error *call_rows_flat(const struct report_context *report, enum row_order order,
				      call_rows *out);

MUST_USE struct error *call_rows_around(const struct report_context *report,
					const struct arcs *arcs, const struct flat_row *function,
					call_rows *out);

/* `opened` says by key what a person has opened (1) or closed (0). Otherwise large calls are open,
 * and those that lead to a match of the search. */
MUST_USE struct error *call_rows_top_down(const struct model *model, const struct id_map *opened,
					  call_rows *out);

struct branch_callers {
	uint32_t first, end; // of the walk's branches; `first` is 0 until they are known
};

/* Zeroed, it is ready. It keeps what has been worked out for one state of the model. */
struct inverted_tree {
	struct bottom_up walk;
	uint32_t top_count;
	VEC(struct branch_callers) callers; // by branch
};

void inverted_tree_fini(struct inverted_tree *tree);

MUST_USE struct error *call_rows_inverted(const struct model *model, struct inverted_tree *tree,
					  const struct id_map *opened, call_rows *out);
