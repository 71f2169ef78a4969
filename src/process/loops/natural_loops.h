/* The loops of a control-flow graph. Each has a header, through which alone it is entered, so a
 * cycle with two entries counts as no loop. Ways back to one header make one loop. */
#pragma once

#include "process/loops/flow_graph.h"

struct natural_loop {
	uint32_t header;
	uint32_t parent;		  // a later loop, or NO_INDEX
	uint32_t first_block, last_block; // others may lie between these too
};

struct natural_loops {
	VEC(struct natural_loop) list;
	VEC(uint32_t) of_block; // the innermost, or NO_INDEX
};

/* `loops` is zeroed, or has been used before. */
MUST_USE struct error *natural_loops_find(struct natural_loops *loops,
					  const struct flow_graph *graph);
void natural_loops_fini(struct natural_loops *loops);

static inline bool natural_loop_holds(const struct natural_loops *loops, uint32_t loop,
				      uint32_t block)
{
	uint32_t at = loops->of_block.items[block];
	while (at < loop)
		at = loops->list.items[at].parent;
	return at == loop;
}
