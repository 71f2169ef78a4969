#include "formats/oprofile.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/call_graph.h"
#include "formats/field.h"
#include "formats/nominal.h"

#define RULE "-------------------------------------------------------------------------------\n"

enum { IMAGE_WIDTH = 25 };

struct neighbour {
	uint64_t weight;
	uint32_t group;
	bool is_self;
};

struct opreport {
	FILE *stream;
	uint64_t period;
	struct call_graph graph;
	VEC(uint32_t) namesakes; // by group: how many earlier ones read the same
	VEC(struct neighbour) neighbours;
};

static void opreport_fini(struct opreport *report)
{
	call_graph_fini(&report->graph);
	vec_fini(&report->namesakes);
	vec_fini(&report->neighbours);
}

/* Readers know a function by its image and name alone. Groups are in the order of those. */
static struct error *number_namesakes(struct opreport *report)
{
	const struct groups *groups = &report->graph.flat.tree.groups;
	if (!vec_resize(&report->namesakes, groups->list.count))
		return error_no_memory();
	const struct group *previous = NULL;
	uint32_t earlier = 0;
	for (uint32_t number = 0; number < groups->list.count; number++) {
		const struct group *group = &groups->list.items[number];
		if (!call_graph_callers(&report->graph, number))
			continue;
		bool is_namesake = previous && text_equal(previous->name, group->name) &&
				   text_equal(previous->module ?: "", group->module ?: "");
		report->namesakes.items[number] = earlier = is_namesake ? earlier + 1 : 0;
		previous = group;
	}
	return NULL;
}

static void write_percent(FILE *stream, double share)
{
	if (share == 0)
		fputs("      0  ", stream);
	else if (share >= 0.9999995)
		fputs("100.000  ", stream);
	else
		fprintf(stream, share <= 0.00001 ? "%7.1e  " : "%7.4f  ", 100 * share);
}

static void write_row(const struct opreport *report, const char *indent, struct neighbour row,
		      uint64_t whole)
{
	FILE *stream = report->stream;
	const struct group *group = flat_group(&report->graph.flat, row.group);
	fprintf(stream, "%s%-8" PRIu64 " ", indent, nominal_samples(row.weight, report->period));
	write_percent(stream, share_of(row.weight, whole));
	size_t width =
		field_write(stream, group->module && *group->module ? group->module : "-", " ");
	do
		putc_unlocked(' ', stream);
	while (++width < IMAGE_WIDTH);
	field_write(stream, group->name, text_ends_with(group->name, "[self]") ? "[" : "");
	if (report->namesakes.items[row.group])
		fprintf(stream, " #%u", report->namesakes.items[row.group] + 1);
	fputs(row.is_self ? " [self]\n" : "\n", stream);
}

static int compare_neighbours(const void *left, const void *right)
{
	const struct neighbour *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->group, b->group) ?: b->is_self - a->is_self;
}

/* Writes and forgets them. The largest stands next to the function's own row. */
static void write_neighbours(struct opreport *report, bool are_callers)
{
	uint64_t whole = 0;
	vec_each(neighbour, &report->neighbours)
		whole += neighbour->weight;
	vec_sort(&report->neighbours, compare_neighbours);
	for (uint32_t i = 0, count = report->neighbours.count; i < count; i++)
		write_row(report, "  ", report->neighbours.items[are_callers ? count - 1 - i : i],
			  whole);
	report->neighbours.count = 0;
}

static struct error *write_block(struct opreport *report, const struct flat_row *row)
{
	const struct call_graph *graph = &report->graph;
	for (uint32_t i = 0; i < call_graph_callers(graph, row->group); i++) {
		const struct arc *arc = call_graph_arc_in(graph, row->group, i);
		if (arc->caller != NO_INDEX &&
		    !vec_push(&report->neighbours,
			      (struct neighbour){arc->total.weight, arc->caller}))
			return error_no_memory();
	}
	write_neighbours(report, true);
	write_row(report, "", (struct neighbour){row->self.weight, row->group},
		  graph->flat.whole.weight);

	if (!vec_push(&report->neighbours, (struct neighbour){row->self.weight, row->group, true}))
		return error_no_memory();
	for (uint32_t i = 0; i < call_graph_callees(graph, row->group); i++) {
		const struct arc *arc = call_graph_arc_out(graph, row->group, i);
		if (!vec_push(&report->neighbours,
			      (struct neighbour){arc->total.weight, arc->callee}))
			return error_no_memory();
	}
	write_neighbours(report, false);
	fputs(RULE, report->stream);
	return NULL;
}

struct error *oprofile_write(const struct view *view, FILE *stream)
{
	SCOPED(opreport_fini) struct opreport report = {stream, nominal_period(view)};
	TRY(call_graph_init(&report.graph, view));
	TRY(number_namesakes(&report));
	fputs("CPU: unknown, speed 0 MHz (estimated)\nCounted ", stream);
	field_write(stream, view_event_name(view), " ");
	fprintf(stream,
		" events (%s) with a unit mask of 0x00 (No unit mask) count %" PRIu64 "\n"
		"samples  %%        image name               symbol name\n" RULE,
		view_is_timed(view) ? "nanoseconds" : view_unit(view), report.period);
	vec_each(row, &report.graph.flat.rows)
		TRY(write_block(&report, row));
	return NULL;
}
