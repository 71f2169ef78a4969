/* Where inside one function its cost lies: by source line and by instruction. */
#pragma once

#include "analysis/calls/flat.h"

struct annotator {
	const struct view *view;
	struct flat functions; // or files, once annotator_find() has found those
};

struct error *annotator_init(struct annotator *annotator, const struct view *view);
void annotator_fini(struct annotator *annotator);

typedef VEC(struct flat_row) function_list;

/* Appends the sampled functions that a person means by `name`, the largest total first: those with
 * just that name, or else those that differ only in scopes, parameters and template arguments. If
 * there is none, the source files whose paths end so; and else the error suggests the nearest.
 * NULL means the function with the most self cost. */
struct error *annotator_find(struct annotator *annotator, const char *name, function_list *out);

struct annotated_line {
	const char *file; // or NULL
	uint32_t line;	  // or 0
	uint64_t self, total;
	bool is_elsewhere; // than in the file that declares the function
};

/* `self` includes what is inlined there. For a call, `address` is that of its last byte. */
struct annotated_address {
	uint64_t address;
	uint64_t self, total;
};

struct annotation {
	VEC(struct annotated_line) lines;	 // by file, the function's own first, then by line
	VEC(struct annotated_address) addresses; // in the function's module, ascending
};

/* `function` is a group of annotator->functions. `out` must be zeroed. */
struct error *annotator_annotate(const struct annotator *annotator, uint32_t function,
				 struct annotation *out);
void annotation_fini(struct annotation *annotation);
