#include "export/common/call_graph.h"

static void index_rows(struct call_graph *graph)
{
	for (uint32_t row = 0; row < graph->flat.rows.count; row++)
		graph->row_of_group[graph->flat.rows.items[row].group] = row;
}

struct error *call_graph_init(struct call_graph *graph, const struct view *view)
{
	*graph = (struct call_graph){0};
	TRY(arcs_init(&graph->arcs, &graph->flat, view, GROUP_BY_FUNCTION));
	graph->row_of_group = calloc(graph->flat.tree.groups.list.count + 1ULL, sizeof(uint32_t));
	if (!graph->row_of_group)
		return error_no_memory();
	index_rows(graph);
	return NULL;
}

void call_graph_sort_by_total(struct call_graph *graph)
{
	flat_sort_by_total(&graph->flat);
	index_rows(graph);
}

void call_graph_fini(struct call_graph *graph)
{
	flat_fini(&graph->flat);
	arcs_fini(&graph->arcs);
	free(TAKE(graph->row_of_group));
}

/* Tarjan's search for strongly connected components. Its stacks are linked through these, because
 * a path can be too long for ours. */
struct visit {
	uint32_t order; // from 1; 0 before the visit, and NO_INDEX once its component is closed
	uint32_t lowest;
	uint32_t next_callee;
	uint32_t came_from, open_below;
};

struct cycle_search {
	struct visit *visits;
	uint32_t visited, open_top;
	uint32_t *cycle_of_group, cycle_count;
};

static uint32_t enter(struct cycle_search *search, uint32_t group, uint32_t came_from)
{
	search->visited++;
	search->visits[group] = (struct visit){.order = search->visited,
					       .lowest = search->visited,
					       .next_callee = 0,
					       .came_from = came_from,
					       .open_below = search->open_top};
	return search->open_top = group;
}

static void close_component(struct cycle_search *search, uint32_t first)
{
	uint32_t cycle = search->open_top == first ? 0 : ++search->cycle_count, member;
	do {
		member = search->open_top;
		search->open_top = search->visits[member].open_below;
		search->visits[member].order = NO_INDEX;
		search->cycle_of_group[member] = cycle;
	} while (member != first);
}

static void search_from(struct cycle_search *search, const struct call_graph *graph, uint32_t start)
{
	struct visit *visits = search->visits;
	for (uint32_t at = enter(search, start, NO_INDEX); at != NO_INDEX;) {
		struct visit *visit = &visits[at];
		if (visit->next_callee < call_graph_callees(graph, at)) {
			uint32_t callee =
				call_graph_arc_out(graph, at, visit->next_callee++)->callee;
			if (visits[callee].order)
				visit->lowest = MIN(visit->lowest, visits[callee].order);
			else
				at = enter(search, callee, at);
			continue;
		}
		if (visit->lowest == visit->order)
			close_component(search, at);
		at = visit->came_from;
		if (at != NO_INDEX)
			visits[at].lowest = MIN(visits[at].lowest, visit->lowest);
	}
}

struct error *call_graph_find_cycles(const struct call_graph *graph, uint32_t *cycle_of_group)
{
	AUTO(free)
	struct visit *visits = calloc(graph->flat.tree.groups.list.count + 1ULL, sizeof(*visits));
	if (!visits)
		return error_no_memory();
	struct cycle_search search = {.visits = visits,
				      .visited = 0,
				      .open_top = NO_INDEX,
				      .cycle_of_group = cycle_of_group};
	vec_each(row, &graph->flat.rows)
		if (!visits[row->group].order)
			search_from(&search, graph, row->group);
	return NULL;
}
