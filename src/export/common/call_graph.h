/* What the exports of a call graph share: functions with their costs, and the arcs between them. */
#pragma once

#include "analysis/calls/arcs.h"
#include "analysis/calls/flat.h"

struct call_graph {
	struct flat flat;
	struct arcs arcs;
	uint32_t *row_of_group; // in flat.rows, for the groups that have one
};

/* The rows come with the hottest self first. */
struct error *call_graph_init(struct call_graph *graph, const struct view *view);
void call_graph_fini(struct call_graph *graph);

void call_graph_sort_by_total(struct call_graph *graph);

static inline const struct flat_row *call_graph_row(const struct call_graph *graph, uint32_t group)
{
	return &graph->flat.rows.items[graph->row_of_group[group]];
}

static inline uint32_t call_graph_callers(const struct call_graph *graph, uint32_t group)
{
	return graph->arcs.first_in[group + 1] - graph->arcs.first_in[group];
}

static inline uint32_t call_graph_callees(const struct call_graph *graph, uint32_t group)
{
	return graph->arcs.first_out[group + 1] - graph->arcs.first_out[group];
}

/* Of the arcs into a function and out of it, the largest is number 0. */
static inline const struct arc *call_graph_arc_in(const struct call_graph *graph, uint32_t group,
						  uint32_t number)
{
	return &graph->arcs.list.items[graph->arcs.first_in[group] + number];
}

static inline const struct arc *call_graph_arc_out(const struct call_graph *graph, uint32_t group,
						   uint32_t number)
{
	return &graph->arcs.list
			.items[graph->arcs.by_caller[graph->arcs.first_out[group] + number]];
}

/* Stores for each group the number of its cycle, from 1, or 0. A cycle is two or more functions
 * that can all reach one another. */
struct error *call_graph_find_cycles(const struct call_graph *graph, uint32_t *cycle_of_group);
