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
	return (struct side){arcs, is_callers, first[group], first[group + 1]};
}

static const struct arc *side_arc(struct side side, uint32_t at)
{
	return &side.arcs->list.items[side.is_callers ? at : side.arcs->by_caller[at]];
}

static void add_arc(const struct sheet *sheet, struct table *table, const struct arc *arc,
		    bool is_caller)
{
	const char *prefix = is_caller ? "  called by " : "  calls ";
	uint32_t other = is_caller ? arc->caller : arc->callee;
	uint64_t again = arc->total.weight - arc->entering.weight;
	sheet_add_share(sheet, table, arc->entering.weight, false);
	sheet_add_amount(sheet, table, arc->entering.weight);
	table_add(table, TONE_PLAIN, NULL);
	table_add(table, TONE_PLAIN, again ? figure_percent(sheet_share(sheet, again)).text : NULL);
	if (other != NO_INDEX) {
		sheet_add_group(sheet, table, TONE_PLAIN, prefix, other,
				sheet_call_marks(arc->flags));
		return;
	}
	table_add_framed(table, TONE_FAINT, prefix, ROOT_NAME, NULL);
	table_end_row(table);
}

/* Small arcs become one line, so that the figures still add up. */
static void add_side(const struct sheet *sheet, struct table *table, struct side side)
{
	uint64_t least = sheet_least_weight(sheet) / 5, rest = 0;
	uint32_t hidden = 0;
	for (uint32_t at = side.first; at < side.end; at++) {
		const struct arc *arc = side_arc(side, at);
		bool is_last_alone = !hidden && at + 1 == side.end;
		if (is_last_alone ||
		    (arc->total.weight >= least &&
		     (!sheet->options->limit || at - side.first < MAX_ARCS_SHOWN))) {
			add_arc(sheet, table, arc, side.is_callers);
		} else {
			rest += arc->entering.weight;
			hidden++;
		}
	}
	if (!hidden)
		return;
	sheet_add_share(sheet, table, rest, false);
	sheet_add_amount(sheet, table, rest);
	table_add(table, TONE_PLAIN, NULL);
	table_add(table, TONE_PLAIN, NULL);
	table_add_framed(table, TONE_FAINT, side.is_callers ? "    called by " : "    calls ",
			 figure_count(hidden).text, " more");
	table_end_row(table);
}

static struct error *write_text(struct sheet *sheet, const struct arcs *arcs, uint32_t dropped)
{
	struct text_style style = sheet->options->style;
	paragraph_write(
		sheet->stream, style, NULL,
		"Above each function: those that called it directly. Below: those it called.");
	paragraph_write(
		sheet->stream, style, NULL,
		"Their figure is the time inside that one call, as a share of the whole profile.");
	fputc('\n', sheet->stream);
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Total", CELL_FIGURE);
	table_add_column(&table, view_is_timed(sheet->view) ? "Time" : "Count", CELL_FIGURE);
	table_add_column(&table, "Self", CELL_FIGURE);
	table_add_column(&table, "Again", CELL_FIGURE);
	sheet_add_group_columns(sheet, &table);
	vec_each(row, &sheet->flat.rows) {
		table_end_row(&table);
		add_side(sheet, &table, side_of(arcs, row->group, true));
		sheet_add_share(sheet, &table, row->total.weight, true);
		sheet_add_amount(sheet, &table, row->total.weight);
		sheet_add_share(sheet, &table, row->self.weight, true);
		table_add(&table, TONE_PLAIN, NULL);
		sheet_add_group(sheet, &table, TONE_BOLD, NULL, row->group, NULL);
		add_side(sheet, &table, side_of(arcs, row->group, false));
	}
	TRY(table_write(&table, sheet->stream, style));
	if (table_column_is_used(&table, AGAIN_COLUMN)) {
		fputc('\n', sheet->stream);
		paragraph_write(
			sheet->stream, style, NULL,
			"Again: time in a recursive call, of a function that was already on the stack. "
			"It is part of a total that another call has counted.");
	}
	if (dropped) {
		fputc('\n', sheet->stream);
		paragraph_write(sheet->stream, style, NULL,
				"... and %s more; --threshold 0 lists all",
				figure_count(dropped).text);
	}
	return NULL;
}

static void record_end(struct sheet *sheet, const char *name_key, const char *module_key,
		       uint32_t group)
{
	static const struct group root = {ROOT_NAME};
	const struct group *end = group == NO_INDEX ? &root : flat_group(&sheet->flat, group);
	records_text(&sheet->records, name_key, end->name);
	records_text(&sheet->records, module_key, end->module);
}

static void record_costs(struct sheet *sheet, const struct arc *arc)
{
	struct records *records = &sheet->records;
	records_number(records, "total", view_amount(sheet->view, arc->entering.weight));
	records_number(records, "total_share", sheet_share(sheet, arc->entering.weight));
	records_number(records, "total_samples", (double)arc->entering.samples);
	records_number(records, "with_recursion", view_amount(sheet->view, arc->total.weight));
	sheet_record_call(sheet, arc->flags);
}

static void record_csv_arc(struct sheet *sheet, const struct arc *arc)
{
	records_begin_row(&sheet->records);
	record_end(sheet, "caller", "caller_module", arc->caller);
	record_end(sheet, "callee", "callee_module", arc->callee);
	record_costs(sheet, arc);
	records_end_row(&sheet->records);
}

static void record_json_side(struct sheet *sheet, struct side side)
{
	struct json *json = &sheet->records.json;
	json_begin_array(json, side.is_callers ? "callers" : "callees");
	for (uint32_t at = side.first; at < side.end; at++) {
		const struct arc *arc = side_arc(side, at);
		json_begin_object(json, NULL);
		record_end(sheet, "name", "module", side.is_callers ? arc->caller : arc->callee);
		record_costs(sheet, arc);
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *sheet_write_graph(struct sheet *sheet)
{
	const struct arcs *arcs = &sheet->arcs;
	if (sheet->options->order == REPORT_BY_TOTAL)
		flat_sort_by_total(&sheet->flat);
	uint32_t dropped;
	sheet_trim_rows(sheet, &dropped);
	if (sheet->options->format == REPORT_TEXT)
		return write_text(sheet, arcs, dropped);

	if (records_begin_rows(&sheet->records))
		record_csv_arc(sheet, &(struct arc){NO_INDEX, NO_INDEX});
	vec_each(row, &sheet->flat.rows) {
		struct side callers = side_of(arcs, row->group, true);
		if (sheet->options->format == REPORT_CSV) {
			for (uint32_t at = callers.first; at < callers.end; at++)
				record_csv_arc(sheet, side_arc(callers, at));
			continue;
		}
		records_begin_row(&sheet->records);
		sheet_record_row(sheet, row);
		record_json_side(sheet, callers);
		record_json_side(sheet, side_of(arcs, row->group, false));
		records_end_row(&sheet->records);
	}
	return NULL;
}
