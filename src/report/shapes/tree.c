#include "analysis/calls/bottom_up.h"
#include "report/shapes/report_context.h"

enum { INDENT = 2, MAX_LEVELS = 40, BRANCH_FROM_ONE_IN = 50, LEAST_FOLDED = 2 };

struct shown_row {
	struct outline_row row; // its depth is the one that is shown
	uint32_t calls;		// more than one where a function calls only itself
};

struct tree_report {
	struct report_context *report;
	bool is_top_down;
	struct table table;
	unsigned levels; // of indentation, after which it starts again at the left
	VEC(struct shown_row) rows;
	VEC(uint32_t)
	callee_depths; // by depth, along the present path: where its callees are shown
	VEC(const char *) names;
};

static void tree_report_fini(struct tree_report *tree)
{
	table_fini(&tree->table);
	vec_fini(&tree->rows);
	vec_fini(&tree->callee_depths);
	vec_fini(&tree->names);
}

static struct error *gather_row(void *context, const struct outline_row *row)
{
	struct tree_report *tree = context;
	return vec_push(&tree->rows, (struct shown_row){.row = *row, .calls = 1})
		       ? NULL
		       : error_no_memory();
}

/* Moves a row to where it is shown, given that some of its callers have no level of their own. */
static bool place_row(struct tree_report *tree, struct outline_row *row, bool has_level)
{
	tree->callee_depths.count = row->depth;
	row->depth = row->depth ? *vec_last(&tree->callee_depths) : 0;
	return vec_push(&tree->callee_depths, row->depth + has_level);
}

static bool has_row_below(const struct tree_report *tree, const struct shown_row *at)
{
	return at < vec_last(&tree->rows) && at[1].row.depth == at->row.depth + 1;
}

/* Start-up code stays where no other row would show its time. */
static bool is_left_out(const struct tree_report *tree, const struct shown_row *at)
{
	return report_hides_startup(tree->report, at->row.group, at->row.self) &&
	       (tree->is_top_down ? has_row_below(tree, at) : at->row.depth);
}

/* Leaves out start-up code, and makes one row of a function that calls only itself. */
static struct error *thin_rows(struct tree_report *tree)
{
	uint32_t kept = 0;
	vec_each(at, &tree->rows) {
		struct shown_row own = *at, *last = &tree->rows.items[kept ? kept - 1 : 0];
		bool is_shown = !is_left_out(tree, at);
		if (!place_row(tree, &own.row, is_shown))
			return error_no_memory();
		if (!is_shown)
			continue;
		if (!kept || own.row.depth != last->row.depth + 1 ||
		    own.row.group != last->row.group ||
		    own.row.total.weight != last->row.total.weight) {
			tree->rows.items[kept++] = own;
			continue;
		}
		last->row.self = own.row.self;
		last->row.flags |= own.row.flags;
		last->calls++;
		--*vec_last(&tree->callee_depths);
	}
	tree->rows.count = kept;
	return NULL;
}

/* How many rows from `first` on are one path without a branch, and have nothing else to show. The
 * function nearest to where the time is spent keeps a row of its own. */
static uint32_t chain_length(const struct tree_report *tree, const struct shown_row *first)
{
	const struct report_context *report = tree->report;
	if (report->options->lists_all_frames || report->options->by != GROUP_BY_FUNCTION)
		return 1;
	uint64_t total = first->row.total.weight;
	uint64_t branch = MAX(MIN(report_least_weight(report), total / BRANCH_FROM_ONE_IN), 1);
	const struct shown_row *at = first;
	while (at->calls == 1 && has_row_below(tree, at) && total - at[1].row.total.weight < branch)
		at++;
	uint32_t length = at - first;
	if (!tree->is_top_down)
		length = first->row.depth > 1 ? length + (at->calls == 1) : 1;
	return length < LEAST_FOLDED ? 1 : length;
}

static struct error *add_chain(struct tree_report *tree, const struct shown_row *first,
			       uint32_t length, const char *prefix)
{
	uint8_t flags = 0;
	tree->names.count = 0;
	for (const struct shown_row *at = first; at < first + length; at++) {
		flags |= at->row.flags & CALL_INFERRED;
		if (!vec_push(&tree->names, flat_group(&tree->report->flat, at->row.group)->name))
			return error_no_memory();
	}
	table_add_chain(&tree->table, TONE_PLAIN, prefix, tree->names.items, length,
			tree->is_top_down ? '>' : '<', report_call_marks(flags));
	table_end_row(&tree->table);
	return NULL;
}

/* A chain has the figures of its last call, which are those of the whole path. */
static struct error *add_row(struct tree_report *tree, const struct shown_row *first,
			     uint32_t length)
{
	const struct report_context *report = tree->report;
	const struct outline_row *row = &first[length - 1].row;
	uint32_t depth = row->depth, level = depth % tree->levels;
	char prefix[INDENT * MAX_LEVELS + 24] = "", suffix[64];
	int used = depth == level ? 0 : sprintf(prefix, "(+%u) ", depth - level);
	if (level)
		sprintf(prefix + used, "%*s", (int)(INDENT * level),
			tree->is_top_down ? "> " : "< ");
	snprintf(suffix, sizeof(suffix), first->calls > 1 ? "%s [%u deep]" : "%s",
		 report_call_marks(row->flags), first->calls);

	report_add_share(report, &tree->table, row->total.weight, true);
	report_add_amount(report, &tree->table, row->total.weight);
	if (tree->is_top_down)
		report_add_share(report, &tree->table, row->self.weight, true);
	if (report->quality.has_wall_time)
		report_add_amount(report, &tree->table, row->total.blocked);
	if (length > 1)
		return add_chain(tree, first, length, prefix);
	report_add_group(report, &tree->table, TONE_PLAIN, prefix, row->group, suffix);
	return NULL;
}

static struct error *add_rows(struct tree_report *tree)
{
	for (uint32_t at = 0, length; at < tree->rows.count; at += length) {
		struct shown_row *first = &tree->rows.items[at];
		length = chain_length(tree, first);
		for (uint32_t i = 0; i < length; i++)
			if (!place_row(tree, &first[i].row, i + 1 == length))
				return error_no_memory();
		TRY(add_row(tree, first, length));
	}
	return NULL;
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
	SCOPED(tree_report_fini)
	struct tree_report tree = {.report = report, .is_top_down = top_down, .levels = MAX_LEVELS};
	if (style.width)
		tree.levels = MIN(MAX(style.width / 8, 5) / 5 * 5, MAX_LEVELS);
	table_add_column(&tree.table, top_down ? "Total" : "Self", CELL_FIGURE);
	table_add_column(&tree.table, amount_title(report->view), CELL_FIGURE);
	if (top_down)
		table_add_column(&tree.table, "Self", CELL_FIGURE);
	if (report->quality.has_wall_time)
		table_add_optional_column(&tree.table, "Blocked", CELL_FIGURE, COLUMN_STATISTIC);
	report_add_group_columns(report, &tree.table);
	TRY(visit_rows(report, gather_row, &tree));
	TRY(thin_rows(&tree));
	TRY(add_rows(&tree));
	TRY(table_write(&tree.table, report->stream, style));
	report_explain_unnamed(report, &tree.table);
	return NULL;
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
