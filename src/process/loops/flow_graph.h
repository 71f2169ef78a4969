/* A function's control-flow graph: its basic blocks, and the ways between them. */
#pragma once

#include "process/loops/function_code.h"

struct flow_edge {
	uint32_t from, to;
	/* Control may never go this way: after a call that need not return, or from a jump whose
	 * table was not found. */
	bool is_doubtful;
	uint32_t next_out, next_in; // of the same two blocks' lists, or NO_INDEX
};

struct flow_block {
	uint32_t first, end;	      // its instructions
	uint32_t first_out, first_in; // edges, or NO_INDEX
};

struct flow_graph {
	VEC(struct flow_block) blocks; // by address, and then an empty one for computed jumps
	VEC(struct flow_edge) edges;
	VEC(uint32_t) block_of; // by instruction
	uint32_t entry;
};

/* Also marks the instructions that jumps lead to. The graph is zeroed, or has been built before. */
MUST_USE struct error *flow_graph_build(struct flow_graph *graph, struct function_code *code);
void flow_graph_fini(struct flow_graph *graph);

/* Each declares `edge`, a pointer to each edge of a block in turn. */
#define flow_each_edge(edge, graph, first, next)                                                \
	for (const struct flow_edge *edge = (first) == NO_INDEX ? NULL                          \
								: &(graph)->edges.items[first]; \
	     edge; edge = edge->next == NO_INDEX ? NULL : &(graph)->edges.items[edge->next])
#define flow_each_out(edge, graph, block) \
	flow_each_edge(edge, graph, (graph)->blocks.items[block].first_out, next_out)
#define flow_each_in(edge, graph, block) \
	flow_each_edge(edge, graph, (graph)->blocks.items[block].first_in, next_in)
