/* The loops that the programmer wrote, from those that the compiler made of them: each gets the
 * function that it was written in and its lines, and copies of one loop are joined.
 *
 * Debug data does not list loops, so all this is read off the lines of their instructions. */
#pragma once

#include "process/loops/natural_loops.h"
#include "process/loops/source_places.h"

struct source_loop {
	uint32_t same_as; // the loop that stands for all its copies, perhaps itself
	uint32_t parent;  // such a loop, or NO_INDEX
	bool has_inner;
	uint32_t scope;
	const char *file;
	uint32_t line, end_line; // 0 without lines
	uint16_t column;	 // of its own test on its first line, or 0
	uint64_t start, end;	 // of its code, but for cold parts
};

/* Zeroed, it is ready for one function after another. */
struct source_loops {
	struct flow_graph graph;
	struct natural_loops natural;
	struct source_places places;
	VEC(struct source_loop) list; // numbered as the natural ones
	VEC(struct loop_member) members;
};

MUST_USE struct error *source_loops_find(struct source_loops *loops, struct function_code *code);
void source_loops_fini(struct source_loops *loops);

/* The innermost loop that an instruction belongs to, or NO_INDEX. */
uint32_t source_loops_at(struct source_loops *loops, uint32_t instruction);
