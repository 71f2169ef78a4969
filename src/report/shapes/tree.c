#include "analysis/calls/outline.h"
#include "report/shapes/report_context.h"

enum { INDENT = 2, MAX_LEVELS = 40 };

struct tree_report {
	struct report_context *report;
	struct table table;
	unsigned levels; // of indentation, after which it starts again at the left

	/* A row waits, in case the next is only the same function calling itself. */
	struct outline_row held;
	uint32_t held_calls;
	VEC(uint32_t) shown_depths; // by true depth, along the present path
};

static void tree_report_fini(struct tree_report *tree)
{
	table_fini(&tree->table);
	vec_fini(&tree->shown_depths);
}

static void add_held_row(struct tree_report *tree)
{
	if (!tree->held_calls)
		return;
	const struct report_context *report = tree->report;
	const struct outline_row *row = &tree->held;
	bool top_down = report->options->shape == REPORT_TOP_DOWN;
	uint32_t depth = tree->shown_depths.items[row->depth], level = depth % tree->levels;
	char prefix[INDENT * MAX_LEVELS + 24] = "", suffix[64];
	int used = depth == level ? 0 : sprintf(prefix, "(+%u) ", depth - level);
	if (level)
		sprintf(prefix + used, "%*s", (int)(INDENT * level), top_down ? "> " : "< ");
	snprintf(suffix, sizeof(suffix), tree->held_calls > 1 ? "%s [%u deep]" : "%s",
		 report_call_marks(row->flags), tree->held_calls);

	report_add_share(report, &tree->table, row->total.weight, true);
	report_add_amount(report, &tree->table, row->total.weight);
	if (top_down)
		report_add_share(report, &tree->table, row->self.weight, true);
	if (report->quality.has_wall_time)
		report_add_amount(report, &tree->table, row->total.blocked);
	report_add_group(report, &tree->table, TONE_PLAIN, prefix, row->group, suffix);
}

static struct error *add_row(void *context, const struct outline_row *row)
{
	struct tree_report *tree = context;
	bool repeats = tree->held_calls && row->depth == tree->held.depth + 1 &&
		       row->group == tree->held.group &&
		       row->total.weight == tree->held.total.weight;
	if (!repeats) {
		add_held_row(tree);
		tree->held_calls = 0;
	}
	uint8_t flags = row->flags | (repeats ? tree->held.flags : 0);
	tree->held = *row;
	tree->held.flags = flags;
	tree->held_calls++;
	tree->shown_depths.count = row->depth;
	uint32_t depth = row->depth ? *vec_last(&tree->shown_depths) + !repeats : 0;
	return vec_push(&tree->shown_depths, depth) ? NULL : error_no_memory();
}

static struct error *record_row(void *context, const struct outline_row *row)
{
	struct report_context *report = context;
	records_begin_row(&report->records);
	records_number(&report->records, "depth", row->depth);
	report_record_row(
		report,
		&(struct flat_row){.group = row->group, .self = row->self, .total = row->total});
	report_record_call(report, row->flags);
	records_end_row(&report->records);
	return NULL;
}

static struct error *visit_rows(struct report_context *report, outline_visitor *visit,
				void *context)
{
	return (report->options->shape == REPORT_TOP_DOWN ? outline_top_down : outline_bottom_up)(
		&report->flat.tree, report_least_weight(report), visit, context);
}

static struct error *write_text(struct report_context *report)
{
	struct text_style style = report->options->style;
	bool top_down = report->options->shape == REPORT_TOP_DOWN;
	paragraph_write(
		report->stream, style, NULL, "%s; paths below %g%% are left out.",
		top_down ? "Under each function (>): those that it called"
			 : "Under each function (<): the callers that its self time came through",
		100 * report->options->threshold);
	fputc('\n', report->stream);
	SCOPED(tree_report_fini) struct tree_report tree = {.report = report, .levels = MAX_LEVELS};
	if (style.width)
		tree.levels = MIN(MAX(style.width / 8, 5) / 5 * 5, MAX_LEVELS);
	table_add_column(&tree.table, top_down ? "Total" : "Self", CELL_FIGURE);
	table_add_column(&tree.table, view_is_timed(report->view) ? "Time" : "Count", CELL_FIGURE);
	if (top_down)
		table_add_column(&tree.table, "Self", CELL_FIGURE);
	if (report->quality.has_wall_time)
		table_add_column(&tree.table, "Blocked", CELL_FIGURE);
	report_add_group_columns(report, &tree.table);
	TRY(visit_rows(report, add_row, &tree));
	add_held_row(&tree);
	return table_write(&tree.table, report->stream, style);
}

struct error *report_write_tree(struct report_context *report)
{
	if (report->options->shape == REPORT_TOP_DOWN)
		TRY(call_tree_sort(&report->flat.tree));
	if (report->options->format == REPORT_TEXT)
		return write_text(report);
	if (records_begin_rows(&report->records))
		TRY(record_row(report, &(struct outline_row){.group = NO_INDEX}));
	return visit_rows(report, record_row, report);
}
