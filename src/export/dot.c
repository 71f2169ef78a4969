#include "export/dot.h"

#include <inttypes.h>

#include "base/text/escape.h"
#include "export/common/call_graph.h"

/* In characters. Graphviz refuses a string of more than 16 KB. */
enum { LINE_WIDTH = 48, LONGEST_TEXT = 4 * LINE_WIDTH };

struct dot {
	const struct view *view;
	FILE *stream;
	struct call_graph graph;
	struct buffer text;
};

static void dot_fini(struct dot *dot)
{
	call_graph_fini(&dot->graph);
	buffer_fini(&dot->text);
}

/* Within the quotes of a label, where Graphviz acts on backslashes and on HTML's entities. */
static void write_text(struct dot *dot, const char *text)
{
	dot->text.size = 0;
	escape_printable(&dot->text, text);
	size_t characters = 0;
	for (const char *at = buffer_text(&dot->text) ?: ""; *at; at++) {
		bool begins_character = (*at & 0xc0) != 0x80;
		if (begins_character && characters == LONGEST_TEXT) {
			fputs("...", dot->stream);
			break;
		}
		if (begins_character && characters++ && characters % LINE_WIDTH == 1)
			fputs("\\n", dot->stream);
		if (*at == '"' || *at == '\\')
			fputc('\\', dot->stream);
		fputc(*at, dot->stream);
		if (*at == '&')
			fputs("amp;", dot->stream);
	}
}

static double share(const struct dot *dot, struct cost cost)
{
	return share_of(cost.weight, dot->graph.flat.whole.weight);
}

static void write_cost(const struct dot *dot, struct cost cost)
{
	if (view_is_timed(dot->view))
		fprintf(dot->stream, "%.3f s", view_amount(dot->view, cost.weight));
	else
		fprintf(dot->stream, "%" PRIu64, cost.weight);
	fprintf(dot->stream, " (%.2f%%)", 100 * share(dot, cost));
}

static void write_node(struct dot *dot, const struct flat_row *row)
{
	const struct group *group = flat_group(&dot->graph.flat, row->group);
	fprintf(dot->stream, "  f%u [label=\"", dot->graph.row_of_group[row->group]);
	write_text(dot, group->name);
	if (group->kind == GROUP_REAL) {
		fputs("\\n", dot->stream);
		write_text(dot, group->module);
	}
	fputs("\\nself ", dot->stream);
	write_cost(dot, row->self);
	fputs("\\ntotal ", dot->stream);
	write_cost(dot, row->total);
	// Hue, saturation and value: code goes from white to orange, and the rest to blue.
	fprintf(dot->stream, "\", fontsize=%.0f, fillcolor=\"%.2f %.2f 1\"];\n",
		10 + 14 * sqrt(share(dot, row->self)), group->kind == GROUP_REAL ? 0.06 : 0.58,
		0.6 * sqrt(share(dot, row->total)));
}

static void write_edge(const struct dot *dot, const struct arc *arc)
{
	// What lies between "[cut: REASON]" and the first known frame is no call.
	bool is_gap = flat_group(&dot->graph.flat, arc->caller)->kind == GROUP_GAP;
	bool is_inlined = arc->flags == CALL_INLINED, is_inferred = arc->flags & CALL_INFERRED;
	fprintf(dot->stream, "  f%u -> f%u [label=\" %.2f%%%s%s\", penwidth=%.1f%s];\n",
		dot->graph.row_of_group[arc->caller], dot->graph.row_of_group[arc->callee],
		100 * share(dot, arc->total), is_inlined ? "\\n inlined" : "",
		is_inferred ? "\\n inferred" : "", 1 + 4 * share(dot, arc->total),
		is_gap	     ? ", style=dotted"
		: is_inlined ? ", style=dashed"
			     : "");
}

static void write_head(struct dot *dot, double least_share)
{
	fputs("digraph profile {\n  graph [fontname=Helvetica, labelloc=t, label=\"", dot->stream);
	write_text(dot, dot->view->title ?: "");
	fputs("\\n", dot->stream);
	write_text(dot, view_event_name(dot->view));
	fputs(": ", dot->stream);
	write_cost(dot, dot->graph.flat.whole);
	if (least_share > 0)
		fprintf(dot->stream, "\\nfunctions under %g%% are left out", 100 * least_share);
	fputs("\"];\n  node [fontname=Helvetica, shape=box, style=\"filled,rounded\"];\n"
	      "  edge [fontname=Helvetica, fontsize=10, color=gray40];\n",
	      dot->stream);
}

struct error *dot_write(const struct view *view, double least_share, FILE *stream)
{
	SCOPED(dot_fini) struct dot dot = {.view = view, .stream = stream};
	struct call_graph *graph = &dot.graph;
	TRY(call_graph_init(graph, view));
	call_graph_sort_by_total(graph);
	write_head(&dot, least_share);
	vec_each(row, &graph->flat.rows) {
		if (share(&dot, row->total) < least_share)
			break;
		write_node(&dot, row);
		for (uint32_t i = 0; i < call_graph_callers(graph, row->group); i++) {
			const struct arc *arc = call_graph_arc_in(graph, row->group, i);
			if (arc->caller != NO_INDEX && share(&dot, arc->total) >= least_share / 5 &&
			    share(&dot, call_graph_row(graph, arc->caller)->total) >= least_share)
				write_edge(&dot, arc);
		}
	}
	fputs("}\n", stream);
	return dot.text.failed ? error_no_memory() : NULL;
}
