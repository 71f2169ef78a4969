#include "process/loops/natural_loops.h"

#include "base/cleanup.h"

struct node {
	uint32_t doubts; // the fewest doubtful edges that lead here, plus 1; 0 if none leads here
	uint32_t order;	 // in postorder, from 1
	uint32_t dominator; // the immediate one, or NO_INDEX
	uint32_t next_edge; // for the search to follow
	// In preorder of the tree of dominators: its own number, and how many it dominates.
	uint32_t rank, dominated, next_rank;
	bool is_seen;
};

struct finder {
	const struct flow_graph *graph;
	struct natural_loops *loops;
	struct node *nodes;
	VEC(uint32_t) postorder;
	VEC(uint32_t) pending;
};

static void finder_fini(struct finder *finder)
{
	free(finder->nodes);
	vec_fini(&finder->postorder);
	vec_fini(&finder->pending);
}

void natural_loops_fini(struct natural_loops *loops)
{
	vec_fini(&loops->list);
	vec_fini(&loops->of_block);
}

/* `pending` has room for every edge. */
static void push(struct finder *finder, uint32_t block)
{
	finder->pending.items[finder->pending.count++] = block;
}

static uint32_t pop(struct finder *finder)
{
	return finder->pending.items[--finder->pending.count];
}

static struct error *count_doubts(struct finder *finder)
{
	SCOPED(vec_fini) VEC(uint32_t) later = {0};
	push(finder, finder->graph->entry);
	for (uint32_t doubts = 1; finder->pending.count; doubts++) {
		while (finder->pending.count) {
			uint32_t block = pop(finder);
			if (finder->nodes[block].doubts)
				continue;
			finder->nodes[block].doubts = doubts;
			flow_each_out(edge, finder->graph, block) {
				if (!edge->is_doubtful)
					push(finder, edge->to);
				else if (!vec_push(&later, edge->to))
					return error_no_memory();
			}
		}
		while (later.count)
			push(finder, later.items[--later.count]);
	}
	return NULL;
}

/* What follows a call of abort() is often a block of some loop, which would then seem to have a
 * second entry. So a doubtful way counts only where there is no surer one. */
static bool counts(const struct finder *finder, const struct flow_edge *edge)
{
	uint32_t from = finder->nodes[edge->from].doubts;
	return from && from + edge->is_doubtful == finder->nodes[edge->to].doubts;
}

static void enter(struct finder *finder, uint32_t block)
{
	finder->nodes[block].is_seen = true;
	finder->nodes[block].next_edge = finder->graph->blocks.items[block].first_out;
	finder->nodes[block].dominator = NO_INDEX;
	push(finder, block);
}

static void order_blocks(struct finder *finder)
{
	for (enter(finder, finder->graph->entry); finder->pending.count;) {
		struct node *node = &finder->nodes[*vec_last(&finder->pending)];
		if (node->next_edge == NO_INDEX) {
			finder->postorder.items[finder->postorder.count++] = pop(finder);
			node->order = finder->postorder.count;
			continue;
		}
		const struct flow_edge *edge = &finder->graph->edges.items[node->next_edge];
		node->next_edge = edge->next_out;
		if (counts(finder, edge) && !finder->nodes[edge->to].is_seen)
			enter(finder, edge->to);
	}
}

static uint32_t common_dominator(const struct node *nodes, uint32_t a, uint32_t b)
{
	while (a != b) {
		if (nodes[a].order < nodes[b].order)
			a = nodes[a].dominator;
		else
			b = nodes[b].dominator;
	}
	return a;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(struct finder *finder)
{
	struct node *nodes = finder->nodes;
	nodes[finder->graph->entry].dominator = finder->graph->entry;
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t i = finder->postorder.count - 1; i--;) {
			uint32_t block = finder->postorder.items[i], found = NO_INDEX;
			flow_each_in(edge, finder->graph, block)
				if (counts(finder, edge) && nodes[edge->from].dominator != NO_INDEX)
					found = found == NO_INDEX ? edge->from
								  : common_dominator(nodes, found,
										     edge->from);
			changed |= found != nodes[block].dominator;
			nodes[block].dominator = found;
		}
	}
}

static void rank_blocks(struct finder *finder)
{
	struct node *nodes = finder->nodes;
	vec_each(block, &finder->postorder) {
		nodes[*block].dominated++;
		if (*block != finder->graph->entry)
			nodes[nodes[*block].dominator].dominated += nodes[*block].dominated;
	}
	nodes[finder->graph->entry].next_rank = 1;
	for (uint32_t i = finder->postorder.count - 1; i--;) {
		struct node *node = &nodes[finder->postorder.items[i]];
		node->rank = nodes[node->dominator].next_rank;
		node->next_rank = node->rank + 1;
		nodes[node->dominator].next_rank += node->dominated;
	}
}

static bool dominates(const struct node *nodes, uint32_t header, uint32_t block)
{
	return nodes[block].is_seen &&
	       nodes[block].rank - nodes[header].rank < nodes[header].dominated;
}

static void push_predecessors(struct finder *finder, uint32_t block, uint32_t header)
{
	flow_each_in(edge, finder->graph, block)
		if (dominates(finder->nodes, header, edge->from))
			push(finder, edge->from);
}

/* Goes backwards from the ways back to the header. Inner loops are known, and are taken whole. */
static void fill_loop(struct finder *finder, uint32_t number)
{
	struct natural_loop *all = finder->loops->list.items, *loop = &all[number];
	uint32_t *of_block = finder->loops->of_block.items;
	of_block[loop->header] = number;
	while (finder->pending.count) {
		uint32_t block = pop(finder), inner = of_block[block];
		while (inner != NO_INDEX && all[inner].parent != NO_INDEX)
			inner = all[inner].parent;
		if (inner == number)
			continue;
		struct natural_loop added = {
			.header = block, .first_block = block, .last_block = block};
		if (inner == NO_INDEX) {
			of_block[block] = number;
		} else {
			all[inner].parent = number;
			added = all[inner];
		}
		loop->first_block = MIN(loop->first_block, added.first_block);
		loop->last_block = MAX(loop->last_block, added.last_block);
		push_predecessors(finder, added.header, loop->header);
	}
}

struct error *natural_loops_find(struct natural_loops *loops, const struct flow_graph *graph)
{
	SCOPED(finder_fini)
	struct finder finder = {.graph = graph,
				.loops = loops,
				.nodes = calloc(graph->blocks.count, sizeof(struct node))};
	loops->list.count = 0;
	if (!finder.nodes || !vec_resize(&loops->of_block, graph->blocks.count) ||
	    !vec_reserve(&finder.postorder, graph->blocks.count) ||
	    !vec_reserve(&finder.pending, graph->edges.count + 1))
		return error_no_memory();
	vec_each(loop, &loops->of_block)
		*loop = NO_INDEX;
	TRY(count_doubts(&finder));
	order_blocks(&finder);
	find_dominators(&finder);
	rank_blocks(&finder);
	// In postorder a header comes before those that dominate it.
	vec_each(header, &finder.postorder) {
		push_predecessors(&finder, *header, *header);
		if (!finder.pending.count)
			continue;
		struct natural_loop loop = {.header = *header,
					    .parent = NO_INDEX,
					    .first_block = *header,
					    .last_block = *header};
		if (!vec_push(&loops->list, loop))
			return error_no_memory();
		fill_loop(&finder, loops->list.count - 1);
	}
	return NULL;
}
