#include "report/shapes/report_context.h"

#define ROOT_NAME "[root]"

enum { MAX_ARCS_SHOWN = 12, AGAIN_COLUMN = 3 };

/* The arcs on one side of a function. */
struct side {
	const struct arcs *arcs;
	bool is_callers;
	uint32_t first, end;
};

static struct side side_of(const struct arcs *arcs, uint32_t group, bool is_callers)
{
	const uint32_t *first = is_callers ? arcs->first_in : arcs->first_out;
	return (struct side){.arcs = arcs,
			     .is_callers = is_callers,
			     .first = first[group],
			     .end = first[group + 1]};
}

static const struct arc *side_arc(struct side side, uint32_t at)
{
	return &side.arcs->list.items[side.is_callers ? at : side.arcs->by_caller[at]];
}

static void add_arc(const struct report_context *report, struct table *table, const struct arc *arc,
		    bool is_caller)
{
	const char *prefix = is_caller ? "  called by " : "  calls ";
	uint32_t other = is_caller ? arc->caller : arc->callee;
	uint64_t again = arc->total.weight - arc->entering.weight;
	report_add_share(report, table, arc->entering.weight, false);
	report_add_amount(report, table, arc->entering.weight);
	table_add(table, TONE_PLAIN, NULL);
	table_add(table, TONE_PLAIN,
		  again ? figure_percent(report_share(report, again)).text : NULL);
	if (other != NO_INDEX) {
		report_add_group(report, table, TONE_PLAIN, prefix, other,
				 report_call_marks(arc->flags));
		return;
	}
	table_add_framed(table, TONE_FAINT, prefix, ROOT_NAME, NULL);
	table_end_row(table);
}

/* Small arcs become one line, so that the figures still add up. */
static void add_side(const struct report_context *report, struct table *table, struct side side)
{
	uint64_t least = report_least_weight(report) / 5, rest = 0;
	uint32_t hidden = 0;
	for (uint32_t at = side.first; at < side.end; at++) {
		const struct arc *arc = side_arc(side, at);
		bool is_last_alone = !hidden && at + 1 == side.end;
		if (is_last_alone ||
		    (arc->total.weight >= least &&
		     (!report->options->limit || at - side.first < MAX_ARCS_SHOWN))) {
			add_arc(report, table, arc, side.is_callers);
		} else {
			rest += arc->entering.weight;
			hidden++;
		}
	}
	if (!hidden)
		return;
	report_add_share(report, table, rest, false);
	report_add_amount(report, table, rest);
	table_add(table, TONE_PLAIN, NULL);
	table_add(table, TONE_PLAIN, NULL);
	table_add_framed(table, TONE_FAINT, side.is_callers ? "    called by " : "    calls ",
			 figure_count(hidden).text, " more");
	table_end_row(table);
}

static struct error *write_text(struct report_context *report, const struct arcs *arcs,
				uint32_t dropped)
{
	struct text_style style = report->options->style;
	paragraph_write(
		report->stream, style, NULL,
		"Above each function: those that called it directly. Below: those it called.");
	paragraph_write(
		report->stream, style, NULL,
		"Their figure is the time inside that one call, as a share of the whole profile.");
	fputc('\n', report->stream);
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Total", CELL_FIGURE);
	table_add_column(&table, amount_title(report->view), CELL_FIGURE);
	table_add_column(&table, "Self", CELL_FIGURE);
	table_add_column(&table, "Again", CELL_FIGURE);
	report_add_group_columns(report, &table);
	vec_each(row, &report->flat.rows) {
		table_end_row(&table);
		add_side(report, &table, side_of(arcs, row->group, true));
		report_add_share(report, &table, row->total.weight, true);
		report_add_amount(report, &table, row->total.weight);
		report_add_share(report, &table, row->self.weight, true);
		table_add(&table, TONE_PLAIN, NULL);
		report_add_group(report, &table, TONE_BOLD, NULL, row->group, NULL);
		add_side(report, &table, side_of(arcs, row->group, false));
	}
	TRY(table_write(&table, report->stream, style));
	report_explain_unnamed(report, &table);
	if (table_column_is_used(&table, AGAIN_COLUMN)) {
		fputc('\n', report->stream);
		paragraph_write(
			report->stream, style, NULL,
			"Again: time in a recursive call, of a function that was already on the stack. "
			"It is part of a total that another call has counted.");
	}
	if (dropped) {
		fputc('\n', report->stream);
		paragraph_write(report->stream, style, NULL,
				"... and %s more; --threshold 0 lists all",
				figure_count(dropped).text);
	}
	return NULL;
}

static void record_end(struct report_context *report, const char *name_key, const char *module_key,
		       uint32_t group)
{
	static const struct group root = {.name = ROOT_NAME};
	const struct group *end = group == NO_INDEX ? &root : flat_group(&report->flat, group);
	records_text(&report->records, name_key, end->name);
	records_text(&report->records, module_key, end->module);
}

static void record_costs(struct report_context *report, const struct arc *arc)
{
	struct records *records = &report->records;
	records_number(records, "total", view_amount(report->view, arc->entering.weight));
	records_number(records, "total_share", report_share(report, arc->entering.weight));
	records_number(records, "total_samples", (double)arc->entering.samples);
	records_number(records, "with_recursion", view_amount(report->view, arc->total.weight));
	report_record_call(report, arc->flags);
}

static void record_csv_arc(struct report_context *report, const struct arc *arc)
{
	records_begin_row(&report->records);
	record_end(report, "caller", "caller_module", arc->caller);
	record_end(report, "callee", "callee_module", arc->callee);
	record_costs(report, arc);
	records_end_row(&report->records);
}

static void record_json_side(struct report_context *report, struct side side)
{
	struct json *json = &report->records.json;
	json_begin_array(json, side.is_callers ? "callers" : "callees");
	for (uint32_t at = side.first; at < side.end; at++) {
		const struct arc *arc = side_arc(side, at);
		json_begin_object(json, NULL);
		record_end(report, "name", "module", side.is_callers ? arc->caller : arc->callee);
		record_costs(report, arc);
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *report_write_graph(struct report_context *report)
{
	const struct arcs *arcs = &report->arcs;
	if (report->options->order == REPORT_BY_TOTAL)
		flat_sort_by_total(&report->flat);
	uint32_t dropped;
	report_trim_rows(report, &dropped);
	if (report->options->format == REPORT_TEXT)
		return write_text(report, arcs, dropped);

	if (records_begin_rows(&report->records))
		record_csv_arc(report, &(struct arc){.caller = NO_INDEX, .callee = NO_INDEX});
	vec_each(row, &report->flat.rows) {
		struct side callers = side_of(arcs, row->group, true);
		if (report->options->format == REPORT_CSV) {
			for (uint32_t at = callers.first; at < callers.end; at++)
				record_csv_arc(report, side_arc(callers, at));
			continue;
		}
		records_begin_row(&report->records);
		report_record_row(report, row);
		record_json_side(report, callers);
		record_json_side(report, side_of(arcs, row->group, false));
		records_end_row(&report->records);
	}
	return NULL;
}
