#include "formats/gprof.h"

#include <inttypes.h>

#include "base/id_map.h"
#include "base/sort.h"
#include "formats/call_graph.h"
#include "formats/field.h"
#include "formats/nominal.h"

#define RULE "-----------------------------------------------\n"

struct member {
	uint64_t cycle;
	uint32_t group;
};

struct gprof {
	const struct view *view;
	FILE *stream;
	uint64_t period;
	struct call_graph graph;
	VEC(uint32_t) cycle_of_group;
	VEC(uint64_t) arc_self; // the part of each arc's entering weight that is its callee's own
};

static void gprof_fini(struct gprof *gprof)
{
	call_graph_fini(&gprof->graph);
	vec_fini(&gprof->cycle_of_group);
	vec_fini(&gprof->arc_self);
}

/* A sample's self time goes to the arc by which its function was first entered. */
static struct error *sum_arc_self(struct gprof *gprof)
{
	const struct call_tree *tree = &gprof->graph.flat.tree;
	const struct arcs *arcs = &gprof->graph.arcs;
	SCOPED(id_map_fini) struct id_map arc_rows = {0};
	AUTO(free) uint32_t *outermost = calloc(tree->groups.list.count + 1ULL, sizeof(uint32_t));
	if (!outermost || !vec_resize(&gprof->arc_self, arcs->list.count))
		return error_no_memory();
	vec_each(arc, &arcs->list)
		if (!id_map_set(&arc_rows, (uint64_t)arc->caller << 32 | arc->callee,
				arc - arcs->list.items))
			return error_no_memory();
	for (struct call_walk walk = {tree}; call_walk_next(&walk);) {
		uint32_t group = tree->nodes.items[walk.node].group, *entry = &outermost[group];
		if (walk.leaving) {
			*entry = *entry == walk.node ? CALL_TREE_ROOT : *entry;
			continue;
		}
		*entry = *entry ?: walk.node;
		uint64_t self = call_tree_self(tree, walk.node).weight;
		if (!self || !arc_rows.entries.items)
			continue;
		uint64_t caller = tree->nodes.items[tree->nodes.items[*entry].parent].group;
		gprof->arc_self.items[id_map_get(&arc_rows, caller << 32 | group)] += self;
	}
	return NULL;
}

static double percent(const struct gprof *gprof, uint64_t weight)
{
	return 100 * share_of(weight, gprof->graph.flat.whole.weight);
}

static uint64_t count(const struct gprof *gprof, struct cost cost)
{
	return nominal_samples(cost.weight, gprof->period);
}

/* In whole numbers, since printing a double takes several times as long. */
static void write_amount(const struct gprof *gprof, uint64_t weight)
{
	if (view_is_timed(gprof->view)) {
		uint64_t us = weight / NS_PER_US + (weight % NS_PER_US >= NS_PER_US / 2);
		fprintf(gprof->stream, " %4" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
	} else {
		fprintf(gprof->stream, " %9" PRIu64 ".0", weight);
	}
}

static void write_name(const struct gprof *gprof, uint32_t group)
{
	const char *name = flat_group(&gprof->graph.flat, group)->name;
	field_write(gprof->stream, name, strstr(name, "<cycle") ? "<" : "");
}

static void write_reference(const struct gprof *gprof, uint32_t group)
{
	write_name(gprof, group);
	if (gprof->cycle_of_group.items[group])
		fprintf(gprof->stream, " <cycle %u>", gprof->cycle_of_group.items[group]);
	fprintf(gprof->stream, " [%u]\n", gprof->graph.row_of_group[group] + 1);
}

static void write_flat_profile(const struct gprof *gprof)
{
	const char *unit = view_unit(gprof->view);
	fprintf(gprof->stream,
		"Flat profile:\n\nEach sample counts as %.9g %s.\n"
		"  %%     cumulative        self              self     total\n"
		" time  %11s %11s    calls  Ts/call  Ts/call  name\n",
		view_amount(gprof->view, gprof->period), unit, unit, unit);
	uint64_t cumulative = 0;
	vec_each(row, &gprof->graph.flat.rows) {
		if (!row->self.weight)
			break;
		cumulative += row->self.weight;
		fprintf(gprof->stream, "%6.2f", percent(gprof, row->self.weight));
		write_amount(gprof, cumulative);
		write_amount(gprof, row->self.weight);
		fprintf(gprof->stream, "%29s", "");
		write_name(gprof, row->group);
		fputc('\n', gprof->stream);
	}
}

static bool is_recursive(const struct gprof *gprof, const struct arc *arc)
{
	const uint32_t *cycles = gprof->cycle_of_group.items;
	return arc->caller == arc->callee || (arc->caller != NO_INDEX && cycles[arc->caller] &&
					      cycles[arc->caller] == cycles[arc->callee]);
}

/* As in gprof, an arc within a cycle has a count and no times. */
static void write_arc(const struct gprof *gprof, const struct arc *arc, uint32_t named)
{
	if (is_recursive(gprof, arc)) {
		fprintf(gprof->stream, "%36s %8" PRIu64 "%13s", "", count(gprof, arc->total), "");
	} else {
		uint64_t self = gprof->arc_self.items[arc - gprof->graph.arcs.list.items];
		fprintf(gprof->stream, "%12s", "");
		write_amount(gprof, self);
		write_amount(gprof, arc->entering.weight - self);
		fprintf(gprof->stream, " %8" PRIu64 "/%-11" PRIu64 " ", count(gprof, arc->total),
			count(gprof, call_graph_row(&gprof->graph, arc->callee)->total));
	}
	write_reference(gprof, named);
}

struct primary {
	uint32_t index;
	struct cost self, total, recursive;
};

static void write_primary(const struct gprof *gprof, struct primary primary)
{
	char index[16], recursive[24] = "";
	snprintf(index, sizeof(index), "[%u]", primary.index);
	if (primary.recursive.weight)
		snprintf(recursive, sizeof(recursive), "+%" PRIu64,
			 count(gprof, primary.recursive));
	fprintf(gprof->stream, "%-6s %5.1f", index, percent(gprof, primary.total.weight));
	write_amount(gprof, primary.self.weight);
	write_amount(gprof, primary.total.weight - primary.self.weight);
	fprintf(gprof->stream, " %8" PRIu64 "%-8s ", count(gprof, primary.total), recursive);
}

static void write_function(const struct gprof *gprof, const struct flat_row *row)
{
	const struct call_graph *graph = &gprof->graph;
	struct primary primary = {graph->row_of_group[row->group] + 1, row->self, row->total};
	for (uint32_t i = call_graph_callers(graph, row->group); i--;) {
		const struct arc *arc = call_graph_arc_in(graph, row->group, i);
		if (arc->caller == NO_INDEX)
			fprintf(gprof->stream, "%58s<spontaneous>\n", "");
		else
			write_arc(gprof, arc, arc->caller);
		if (arc->caller == row->group)
			primary.recursive = arc->total;
	}
	write_primary(gprof, primary);
	write_reference(gprof, row->group);
	for (uint32_t i = 0; i < call_graph_callees(graph, row->group); i++) {
		const struct arc *arc = call_graph_arc_out(graph, row->group, i);
		write_arc(gprof, arc, arc->callee);
	}
	fputs(RULE, gprof->stream);
}

/* A stack enters a cycle once at most, so the arcs from outside add up to its total. */
static void write_cycle(const struct gprof *gprof, const struct member *members, uint32_t size)
{
	const struct call_graph *graph = &gprof->graph;
	struct primary primary = {graph->flat.rows.count + members->cycle};
	for (const struct member *member = members; member < members + size; member++) {
		cost_add(&primary.self, call_graph_row(graph, member->group)->self);
		for (uint32_t i = 0; i < call_graph_callers(graph, member->group); i++) {
			const struct arc *arc = call_graph_arc_in(graph, member->group, i);
			cost_add(is_recursive(gprof, arc) ? &primary.recursive : &primary.total,
				 arc->total);
		}
	}
	write_primary(gprof, primary);
	fprintf(gprof->stream, "<cycle %" PRIu64 " as a whole> [%u]\n", members->cycle,
		primary.index);
	for (const struct member *member = members; member < members + size; member++) {
		const struct flat_row *row = call_graph_row(graph, member->group);
		fprintf(gprof->stream, "%12s", "");
		write_amount(gprof, row->self.weight);
		write_amount(gprof, row->total.weight - row->self.weight);
		fprintf(gprof->stream, " %8" PRIu64 "%13s", count(gprof, row->total), "");
		write_reference(gprof, member->group);
	}
	fputs(RULE, gprof->stream);
}

static struct error *write_cycles(const struct gprof *gprof)
{
	SCOPED(vec_fini) VEC(struct member) members = {0};
	vec_each(row, &gprof->graph.flat.rows) {
		uint32_t cycle = gprof->cycle_of_group.items[row->group];
		if (cycle && !vec_push(&members, (struct member){cycle, row->group}))
			return error_no_memory();
	}
	if (!sort_by_key(members.items, members.count, sizeof(struct member)))
		return error_no_memory();
	for (uint32_t first = 0, end = 0; first < members.count; first = end) {
		while (end < members.count &&
		       members.items[end].cycle == members.items[first].cycle)
			end++;
		write_cycle(gprof, &members.items[first], end - first);
	}
	return NULL;
}

struct error *gprof_write(const struct view *view, FILE *stream)
{
	SCOPED(gprof_fini) struct gprof gprof = {view, stream, nominal_period(view)};
	struct call_graph *graph = &gprof.graph;
	TRY(call_graph_init(graph, view));
	if (!vec_resize(&gprof.cycle_of_group, graph->flat.tree.groups.list.count))
		return error_no_memory();
	write_flat_profile(&gprof);

	call_graph_sort_by_total(graph);
	TRY(call_graph_find_cycles(graph, gprof.cycle_of_group.items));
	TRY(sum_arc_self(&gprof));
	fputs("\f\n\t\t\tCall graph\n\n"
	      "The 'called' column counts samples in which the call was on the stack, not calls.\n\n"
	      "index % time        self    children   called         name\n",
	      stream);
	vec_each(row, &graph->flat.rows)
		write_function(&gprof, row);
	TRY(write_cycles(&gprof));
	fputs("\f\n", stream); // readers take this for the end of the graph
	return NULL;
}
