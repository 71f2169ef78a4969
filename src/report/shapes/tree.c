#include "analysis/calls/outline.h"
#include "report/shapes/report_context.h"

enum { INDENT = 2, MAX_LEVELS = 40 };

struct tree_sheet {
	struct sheet *sheet;
	struct table table;
	unsigned levels; // of indentation, after which it starts again at the left

	/* A row waits, in case the next is only the same function calling itself. */
	struct outline_row held;
	uint32_t held_calls;
	VEC(uint32_t) shown_depths; // by true depth, along the present path
};

static void tree_sheet_fini(struct tree_sheet *tree)
{
	table_fini(&tree->table);
	vec_fini(&tree->shown_depths);
}

static void add_held_row(struct tree_sheet *tree)
{
	if (!tree->held_calls)
		return;
	const struct sheet *sheet = tree->sheet;
	const struct outline_row *row = &tree->held;
	bool top_down = sheet->options->shape == REPORT_TOP_DOWN;
	uint32_t depth = tree->shown_depths.items[row->depth], level = depth % tree->levels;
	char prefix[INDENT * MAX_LEVELS + 24] = "", suffix[64];
	int used = depth == level ? 0 : sprintf(prefix, "(+%u) ", depth - level);
	if (level)
		sprintf(prefix + used, "%*s", (int)(INDENT * level), top_down ? "> " : "< ");
	snprintf(suffix, sizeof(suffix), tree->held_calls > 1 ? "%s [%u deep]" : "%s",
		 sheet_call_marks(row->flags), tree->held_calls);

	sheet_add_share(sheet, &tree->table, row->total.weight, true);
	sheet_add_amount(sheet, &tree->table, row->total.weight);
	if (top_down)
		sheet_add_share(sheet, &tree->table, row->self.weight, true);
	if (sheet->quality.has_wall_time)
		sheet_add_amount(sheet, &tree->table, row->total.blocked);
	sheet_add_group(sheet, &tree->table, TONE_PLAIN, prefix, row->group, suffix);
}

static struct error *add_row(void *context, const struct outline_row *row)
{
	struct tree_sheet *tree = context;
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
	struct sheet *sheet = context;
	records_begin_row(&sheet->records);
	records_number(&sheet->records, "depth", row->depth);
	sheet_record_row(sheet, &(struct flat_row){row->group, row->self, row->total});
	sheet_record_call(sheet, row->flags);
	records_end_row(&sheet->records);
	return NULL;
}

static struct error *visit_rows(struct sheet *sheet, outline_visitor *visit, void *context)
{
	return (sheet->options->shape == REPORT_TOP_DOWN ? outline_top_down : outline_bottom_up)(
		&sheet->flat.tree, sheet_least_weight(sheet), visit, context);
}

static struct error *write_text(struct sheet *sheet)
{
	struct text_style style = sheet->options->style;
	bool top_down = sheet->options->shape == REPORT_TOP_DOWN;
	paragraph_write(
		sheet->stream, style, NULL, "%s; paths below %g%% are left out.",
		top_down ? "Under each function (>): those that it called"
			 : "Under each function (<): the callers that its self time came through",
		100 * sheet->options->threshold);
	fputc('\n', sheet->stream);
	SCOPED(tree_sheet_fini) struct tree_sheet tree = {sheet, .levels = MAX_LEVELS};
	if (style.width)
		tree.levels = MIN(MAX(style.width / 8, 5) / 5 * 5, MAX_LEVELS);
	table_add_column(&tree.table, top_down ? "Total" : "Self", CELL_FIGURE);
	table_add_column(&tree.table, view_is_timed(sheet->view) ? "Time" : "Count", CELL_FIGURE);
	if (top_down)
		table_add_column(&tree.table, "Self", CELL_FIGURE);
	if (sheet->quality.has_wall_time)
		table_add_column(&tree.table, "Blocked", CELL_FIGURE);
	sheet_add_group_columns(sheet, &tree.table);
	TRY(visit_rows(sheet, add_row, &tree));
	add_held_row(&tree);
	return table_write(&tree.table, sheet->stream, style);
}

struct error *sheet_write_tree(struct sheet *sheet)
{
	if (sheet->options->shape == REPORT_TOP_DOWN)
		TRY(call_tree_sort(&sheet->flat.tree));
	if (sheet->options->format == REPORT_TEXT)
		return write_text(sheet);
	if (records_begin_rows(&sheet->records))
		TRY(record_row(sheet, &(struct outline_row){NO_INDEX}));
	return visit_rows(sheet, record_row, sheet);
}
