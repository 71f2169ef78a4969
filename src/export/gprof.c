#include "export/gprof.h"

#include <inttypes.h>

#include "base/containers/sort.h"
#include "export/common/call_graph.h"
#include "export/common/field.h"
#include "export/common/nominal.h"
#include "export/common/output.h"
#include "export/common/snippets.h"

#define RULE "-----------------------------------------------\n"

struct member {
	uint64_t cycle;
	uint32_t group;
};

struct gprof {
	const struct view *view;
	struct output out;
	uint64_t period;
	struct call_graph graph;
	VEC(uint32_t) cycle_of_group;
	struct snippets references; // by group: "NAME <cycle N> [INDEX]"
};

static void gprof_fini(struct gprof *gprof)
{
	output_fini(&gprof->out);
	snippets_fini(&gprof->references);
	call_graph_fini(&gprof->graph);
	vec_fini(&gprof->cycle_of_group);
}

static void put_percent(struct gprof *gprof, uint64_t weight, int decimals, int width)
{
	double share = share_of(weight, gprof->graph.flat.whole.weight);
	field_put_fixed(&gprof->out.text, llrint(share * (decimals == 1 ? 1e3 : 1e4)), decimals,
			width);
}

/* Each of these two begins with a space. */
static void put_amount(struct gprof *gprof, uint64_t weight)
{
	struct buffer *text = &gprof->out.text;
	buffer_put_u8(text, ' ');
	if (view_is_timed(gprof->view))
		return field_put_fixed(text, nominal_rounded(weight, NS_PER_US), 6, 11);
	field_put_number(text, weight, 9);
	buffer_put_text(text, ".0");
}

static void put_count(struct gprof *gprof, struct cost cost)
{
	buffer_put_u8(&gprof->out.text, ' ');
	field_put_number(&gprof->out.text, nominal_samples(cost.weight, gprof->period), 8);
}

static void put_name(struct buffer *text, const struct gprof *gprof, uint32_t group)
{
	const char *name = flat_group(&gprof->graph.flat, group)->name;
	field_put_text(text, name, strstr(name, "<cycle") ? "<" : "");
}

static struct error *prepare_references(struct gprof *gprof)
{
	struct buffer *text = &gprof->references.text;
	for (uint32_t group = 0; group < gprof->cycle_of_group.count; group++) {
		put_name(text, gprof, group);
		if (gprof->cycle_of_group.items[group]) {
			buffer_put_text(text, " <cycle ");
			field_put_number(text, gprof->cycle_of_group.items[group], 0);
			buffer_put_u8(text, '>');
		}
		buffer_put_text(text, " [");
		field_put_number(text, gprof->graph.row_of_group[group] + 1, 0);
		buffer_put_text(text, "]\n");
		TRY(snippets_add(&gprof->references));
	}
	return NULL;
}

static struct error *end_line(struct gprof *gprof, int spaces, uint32_t group)
{
	field_put_spaces(&gprof->out.text, spaces);
	snippets_copy(&gprof->references, group, &gprof->out.text);
	return output_pass_on(&gprof->out);
}

static struct error *write_flat_profile(struct gprof *gprof)
{
	struct buffer *text = &gprof->out.text;
	const char *unit = view_unit(gprof->view);
	field_put_format(text,
			 "Flat profile:\n\nEach sample counts as %.9g %s.\n"
			 "  %%     cumulative        self              self     total\n"
			 " time  %11s %11s    calls  Ts/call  Ts/call  name\n",
			 view_amount(gprof->view, gprof->period), unit, unit, unit);
	uint64_t cumulative = 0;
	vec_each(row, &gprof->graph.flat.rows) {
		if (!row->self.weight)
			break;
		cumulative += row->self.weight;
		put_percent(gprof, row->self.weight, 2, 6);
		put_amount(gprof, cumulative);
		put_amount(gprof, row->self.weight);
		field_put_spaces(text, 29);
		put_name(text, gprof, row->group);
		buffer_put_u8(text, '\n');
		TRY(output_pass_on(&gprof->out));
	}
	return NULL;
}

static bool is_recursive(const struct gprof *gprof, const struct arc *arc)
{
	const uint32_t *cycles = gprof->cycle_of_group.items;
	return arc->caller == arc->callee || (arc->caller != NO_INDEX && cycles[arc->caller] &&
					      cycles[arc->caller] == cycles[arc->callee]);
}

/* As in gprof, an arc within a cycle has a count and no times. */
static struct error *write_arc(struct gprof *gprof, const struct arc *arc, uint32_t named)
{
	struct buffer *text = &gprof->out.text;
	if (is_recursive(gprof, arc)) {
		field_put_spaces(text, 36);
		put_count(gprof, arc->total);
		return end_line(gprof, 13, named);
	}
	uint64_t of_callee = call_graph_row(&gprof->graph, arc->callee)->total.weight;
	field_put_spaces(text, 12);
	put_amount(gprof, arc->entering_self);
	put_amount(gprof, arc->entering.weight - arc->entering_self);
	put_count(gprof, arc->total);
	buffer_put_u8(text, '/');
	field_put_number(text, nominal_samples(of_callee, gprof->period), -11);
	return end_line(gprof, 1, named);
}

/* The line of a function or a cycle itself, up to its name. */
struct primary {
	uint32_t index;
	struct cost self, total, recursive;
};

static void put_primary(struct gprof *gprof, struct primary primary)
{
	struct buffer *text = &gprof->out.text;
	buffer_put_u8(text, '[');
	field_put_number(text, primary.index, 0);
	buffer_put_text(text, "] ");
	field_put_spaces(text, 4 - (int)digits_count(primary.index));
	put_percent(gprof, primary.total.weight, 1, 5);
	put_amount(gprof, primary.self.weight);
	put_amount(gprof, primary.total.weight - primary.self.weight);
	put_count(gprof, primary.total);
	if (primary.recursive.weight) {
		buffer_put_u8(text, '+');
		field_put_number(text, nominal_samples(primary.recursive.weight, gprof->period),
				 -7);
	} else {
		field_put_spaces(text, 8);
	}
	buffer_put_u8(text, ' ');
}

static struct error *write_function(struct gprof *gprof, const struct flat_row *row)
{
	const struct call_graph *graph = &gprof->graph;
	struct primary primary = {.index = graph->row_of_group[row->group] + 1,
				  .self = row->self,
				  .total = row->total};
	for (uint32_t i = call_graph_callers(graph, row->group); i--;) {
		const struct arc *arc = call_graph_arc_in(graph, row->group, i);
		if (arc->caller == NO_INDEX)
			field_put_format(&gprof->out.text, "%58s<spontaneous>\n", "");
		else
			TRY(write_arc(gprof, arc, arc->caller));
		if (arc->caller == row->group)
			primary.recursive = arc->total;
	}
	put_primary(gprof, primary);
	TRY(end_line(gprof, 0, row->group));
	for (uint32_t i = 0; i < call_graph_callees(graph, row->group); i++) {
		const struct arc *arc = call_graph_arc_out(graph, row->group, i);
		TRY(write_arc(gprof, arc, arc->callee));
	}
	buffer_put_text(&gprof->out.text, RULE);
	return NULL;
}

/* A stack enters a cycle once at most, so the arcs from outside add up to its total. */
static struct error *write_cycle(struct gprof *gprof, const struct member *members, uint32_t size)
{
	const struct call_graph *graph = &gprof->graph;
	struct primary primary = {.index = graph->flat.rows.count + members->cycle};
	for (const struct member *member = members; member < members + size; member++) {
		cost_add(&primary.self, call_graph_row(graph, member->group)->self);
		for (uint32_t i = 0; i < call_graph_callers(graph, member->group); i++) {
			const struct arc *arc = call_graph_arc_in(graph, member->group, i);
			cost_add(is_recursive(gprof, arc) ? &primary.recursive : &primary.total,
				 arc->total);
		}
	}
	put_primary(gprof, primary);
	field_put_format(&gprof->out.text, "<cycle %" PRIu64 " as a whole> [%u]\n", members->cycle,
			 primary.index);
	for (const struct member *member = members; member < members + size; member++) {
		const struct flat_row *row = call_graph_row(graph, member->group);
		field_put_spaces(&gprof->out.text, 12);
		put_amount(gprof, row->self.weight);
		put_amount(gprof, row->total.weight - row->self.weight);
		put_count(gprof, row->total);
		TRY(end_line(gprof, 13, member->group));
	}
	buffer_put_text(&gprof->out.text, RULE);
	return NULL;
}

static struct error *write_cycles(struct gprof *gprof)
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
		TRY(write_cycle(gprof, &members.items[first], end - first));
	}
	return NULL;
}

struct error *gprof_write(const struct view *view, FILE *stream)
{
	SCOPED(gprof_fini)
	struct gprof gprof = {
		.view = view, .out = {.stream = stream}, .period = nominal_period(view)};
	struct call_graph *graph = &gprof.graph;
	TRY(call_graph_init(graph, view));
	if (!vec_resize(&gprof.cycle_of_group, graph->flat.tree.groups.list.count))
		return error_no_memory();
	TRY(write_flat_profile(&gprof));

	call_graph_sort_by_total(graph);
	TRY(call_graph_find_cycles(graph, gprof.cycle_of_group.items));
	TRY(prepare_references(&gprof));
	buffer_put_text(
		&gprof.out.text,
		"\f\n\t\t\tCall graph\n\n"
		"The 'called' column counts samples in which the call was on the stack, not calls.\n\n"
		"index % time        self    children   called         name\n");
	vec_each(row, &graph->flat.rows)
		TRY(write_function(&gprof, row));
	TRY(write_cycles(&gprof));
	buffer_put_text(&gprof.out.text, "\f\n"); // readers take this for the end of the graph
	return output_flush(&gprof.out);
}
