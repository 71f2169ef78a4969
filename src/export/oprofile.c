#include "export/oprofile.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "export/common/call_graph.h"
#include "export/common/field.h"
#include "export/common/nominal.h"
#include "export/common/output.h"
#include "export/common/snippets.h"

#define RULE "-------------------------------------------------------------------------------\n"

enum { IMAGE_WIDTH = 25 };

struct neighbour {
	uint64_t weight;
	uint32_t group;
	bool is_self;
};

struct opreport {
	struct output out;
	uint64_t period;
	struct call_graph graph;
	struct snippets names; // by group: its image and symbol
	VEC(struct neighbour) neighbours;
};

static void opreport_fini(struct opreport *report)
{
	output_fini(&report->out);
	call_graph_fini(&report->graph);
	snippets_fini(&report->names);
	vec_fini(&report->neighbours);
}

static void put_name(struct buffer *text, const struct group *group, uint32_t namesakes)
{
	size_t width =
		field_put_text(text, group->module && *group->module ? group->module : "-", " ");
	field_put_spaces(text, IMAGE_WIDTH - (int)MIN(width, IMAGE_WIDTH - 1));
	field_put_text(text, group->name, text_ends_with(group->name, "[self]") ? "[" : "");
	if (namesakes)
		field_put_format(text, " #%u", namesakes + 1);
}

/* Readers know a function by its image and name alone. Groups are in the order of those. */
static struct error *prepare_names(struct opreport *report)
{
	const struct groups *groups = &report->graph.flat.tree.groups;
	const struct group *previous = NULL;
	uint32_t namesakes = 0;
	vec_each(group, &groups->list) {
		if (call_graph_callers(&report->graph, group - groups->list.items)) {
			bool is_namesake = previous && text_equal(previous->name, group->name) &&
					   text_equal(previous->module ?: "", group->module ?: "");
			namesakes = is_namesake ? namesakes + 1 : 0;
			put_name(&report->names.text, group, namesakes);
			previous = group;
		}
		TRY(snippets_add(&report->names));
	}
	return NULL;
}

/* Two digits and an exponent, as printf's "%.1e" has them, for a percentage below 1. */
static void put_tiny_percent(struct buffer *text, double percent)
{
	unsigned exponent = 0;
	for (; percent < 0.995; exponent++)
		percent *= 10;
	field_put_fixed(text, llrint(10 * percent), 1, 0);
	buffer_put_text(text, "e-");
	field_put_digits(text, exponent, 2);
}

static void put_percent(struct buffer *text, double share)
{
	if (share == 0)
		buffer_put_text(text, "      0");
	else if (share >= 0.9999995)
		buffer_put_text(text, "100.000");
	else if (share > 0.00001)
		field_put_fixed(text, llrint(share * 1e6), 4, 7);
	else
		put_tiny_percent(text, 100 * share);
}

static struct error *write_row(struct opreport *report, int indent, struct neighbour row,
			       uint64_t whole)
{
	struct buffer *text = &report->out.text;
	field_put_spaces(text, indent);
	field_put_number(text, nominal_samples(row.weight, report->period), -8);
	buffer_put_u8(text, ' ');
	put_percent(text, share_of(row.weight, whole));
	field_put_spaces(text, 2);
	snippets_copy(&report->names, row.group, text);
	buffer_put_text(text, row.is_self ? " [self]\n" : "\n");
	return output_pass_on(&report->out);
}

static int compare_neighbours(const void *left, const void *right)
{
	const struct neighbour *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->group, b->group) ?: b->is_self - a->is_self;
}

/* Writes and forgets them. The largest stands next to the function's own row. */
static struct error *write_neighbours(struct opreport *report, bool are_callers)
{
	uint64_t whole = 0;
	vec_each(neighbour, &report->neighbours)
		whole += neighbour->weight;
	vec_sort(&report->neighbours, compare_neighbours);
	for (uint32_t i = 0, count = report->neighbours.count; i < count; i++)
		TRY(write_row(report, 2, report->neighbours.items[are_callers ? count - 1 - i : i],
			      whole));
	report->neighbours.count = 0;
	return NULL;
}

static struct error *write_block(struct opreport *report, const struct flat_row *row)
{
	const struct call_graph *graph = &report->graph;
	for (uint32_t i = 0; i < call_graph_callers(graph, row->group); i++) {
		const struct arc *arc = call_graph_arc_in(graph, row->group, i);
		if (arc->caller != NO_INDEX &&
		    !vec_push(&report->neighbours, (struct neighbour){.weight = arc->total.weight,
								      .group = arc->caller}))
			return error_no_memory();
	}
	TRY(write_neighbours(report, true));
	TRY(write_row(report, 0,
		      (struct neighbour){.weight = row->self.weight, .group = row->group},
		      graph->flat.whole.weight));

	if (!vec_push(&report->neighbours, (struct neighbour){row->self.weight, row->group, true}))
		return error_no_memory();
	for (uint32_t i = 0; i < call_graph_callees(graph, row->group); i++) {
		const struct arc *arc = call_graph_arc_out(graph, row->group, i);
		if (!vec_push(&report->neighbours, (struct neighbour){.weight = arc->total.weight,
								      .group = arc->callee}))
			return error_no_memory();
	}
	TRY(write_neighbours(report, false));
	buffer_put_text(&report->out.text, RULE);
	return NULL;
}

struct error *oprofile_write(const struct view *view, FILE *stream)
{
	SCOPED(opreport_fini)
	struct opreport report = {.out = {.stream = stream}, .period = nominal_period(view)};
	TRY(call_graph_init(&report.graph, view));
	TRY(prepare_names(&report));
	struct buffer *text = &report.out.text;
	buffer_put_text(text, "CPU: unknown, speed 0 MHz (estimated)\nCounted ");
	field_put_text(text, view_event_name(view), " ");
	field_put_format(text,
			 " events (%s) with a unit mask of 0x00 (No unit mask) count %" PRIu64 "\n"
			 "samples  %%        image name               symbol name\n" RULE,
			 view_is_timed(view) ? "nanoseconds" : view_unit(view), report.period);
	vec_each(row, &report.graph.flat.rows)
		TRY(write_block(&report, row));
	return output_flush(&report.out);
}
