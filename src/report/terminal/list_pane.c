/* The panes that are lists of functions: see call_rows.h. */
#include "base/log.h"
#include "report/terminal/call_rows.h"
#include "report/terminal/pane.h"

// Columns are fitted to so many rows beyond those in view, so that they seldom move.
enum { FITTED_ROWS = 64, MOST_LEVELS = 40 };

struct list_pane {
	struct pane base;
	call_rows rows;
	struct scroller cursor;
	bool has_moved; // until then, the cursor stays at the top of a list that changes
	uint32_t first_fitted;

	// Of the functions.
	enum row_order order;
	struct report_options options;
	struct report_context regrouped; // unless they are by function

	struct id_map opened;
	struct inverted_tree inverted;

	// Of the callers.
	struct arcs arcs;
	uint64_t middle;
};

static void forget_figures(struct list_pane *pane)
{
	report_context_fini(&pane->regrouped);
	pane->regrouped = (struct report_context){0};
	inverted_tree_fini(&pane->inverted);
	arcs_fini(&pane->arcs);
}

static void list_fini(struct pane *base)
{
	struct list_pane *pane = (struct list_pane *)base;
	forget_figures(pane);
	vec_fini(&pane->rows);
	id_map_fini(&pane->opened);
}

static const struct report_context *report_of(const struct list_pane *pane)
{
	return pane->options.by == GROUP_BY_FUNCTION ? model_report(&pane->base.host->model)
						     : &pane->regrouped;
}

static struct error *add_flat_rows(struct list_pane *pane)
{
	const struct report_context *functions = model_report(&pane->base.host->model);
	if (pane->options.by != GROUP_BY_FUNCTION && !pane->regrouped.view) {
		pane->options.lists_all_frames = functions->options->lists_all_frames;
		pane->regrouped =
			(struct report_context){.view = functions->view, .options = &pane->options};
		TRY(report_context_analyse(&pane->regrouped));
	}
	return call_rows_flat(report_of(pane), pane->order, &pane->rows);
}

static struct error *add_callers(struct list_pane *pane)
{
	struct model *model = &pane->base.host->model;
	model->chosen = pane->middle;
	const struct flat_row *function = model_chosen_row(model);
	if (!function)
		return NULL;
	if (!pane->arcs.first_in)
		TRY(arcs_init_from(&pane->arcs, &report_of(pane)->flat.tree));
	TRY(call_rows_around(report_of(pane), &pane->arcs, function, &pane->rows));
	for (pane->cursor.at = 0; pane->rows.items[pane->cursor.at].kind == ROW_CALLER;)
		pane->cursor.at++;
	pane->cursor.top = MAX((int)pane->cursor.at - pane->base.host->height / 2 + 1, 0);
	return NULL;
}

static struct error *add_rows(struct list_pane *pane)
{
	const struct model *model = &pane->base.host->model;
	switch (pane->base.id) {
	case PANE_TREE:
		return call_rows_top_down(model, &pane->opened, &pane->rows);
	case PANE_INVERTED:
		return call_rows_inverted(model, &pane->inverted, &pane->opened, &pane->rows);
	case PANE_CALLERS:
		return add_callers(pane);
	default:
		return add_flat_rows(pane);
	}
}

static struct call_row *present_row(const struct list_pane *pane)
{
	return pane->cursor.at < pane->rows.count ? &pane->rows.items[pane->cursor.at] : NULL;
}

/* The cursor stays on its row, if that is still there. */
static struct error *rebuild(struct list_pane *pane)
{
	uint64_t key = pane->has_moved && present_row(pane) ? present_row(pane)->key : 0;
	pane->rows.count = pane->cursor.at = 0;
	TRY(add_rows(pane));
	vec_each(row, &pane->rows)
		if (row->key == key) {
			pane->cursor.at = row - pane->rows.items;
			break;
		}
	return NULL;
}

static struct error *list_update(struct pane *base, bool is_stale, bool is_entered)
{
	struct list_pane *pane = (struct list_pane *)base;
	bool is_recentred = is_entered && base->id == PANE_CALLERS;
	if (is_stale)
		forget_figures(pane);
	if (is_recentred) {
		pane->middle = base->host->model.chosen;
		pane->has_moved = false;
	}
	return is_stale || is_recentred ? rebuild(pane) : NULL;
}

static void add_prefix(const struct list_pane *pane, const struct call_row *row, char *prefix)
{
	static const char *const marks[] = {[ROW_PLAIN] = "  ",
					    [ROW_CLOSED] = "+ ",
					    [ROW_OPEN] = "- ",
					    [ROW_CALLER] = "  called by ",
					    [ROW_CALLEE] = "  calls "};
	bool is_tree = pane->base.id == PANE_TREE || pane->base.id == PANE_INVERTED;
	unsigned levels = MIN(MAX(pane->base.host->screen.width / 40, 1) * 10, MOST_LEVELS);
	unsigned level = row->depth % levels;
	prefix += level == row->depth ? 0 : sprintf(prefix, "(+%u) ", row->depth - level);
	sprintf(prefix, "%*s%s", (int)level, "", is_tree || row->kind ? marks[row->kind] : "");
}

static void add_row(const struct list_pane *pane, struct table *table, const struct call_row *row)
{
	const struct report_context *report = report_of(pane);
	bool is_flat = pane->base.id == PANE_FUNCTIONS;
	uint64_t first = is_flat ? row->self : row->total,
		 second = is_flat ? row->total : row->self;
	report_add_share(report, table, first, true);
	report_add_amount(report, table, first);
	if (pane->base.id == PANE_INVERTED || row->kind >= ROW_CALLER ||
	    !group_by_is_code(report->options->by))
		table_add(table, TONE_PLAIN, NULL);
	else
		report_add_share(report, table, second, !is_flat);
	if (report->quality.has_wall_time)
		report_add_amount(report, table, row->blocked);
	char prefix[MOST_LEVELS + 32];
	add_prefix(pane, row, prefix);
	const struct model *model = &pane->base.host->model;
	bool is_match =
		model->search_text &&
		pattern_matches(&model->search, flat_group(&report->flat, row->group)->name);
	bool is_middle = pane->base.id == PANE_CALLERS && row->kind == ROW_PLAIN;
	report_add_group(report, table,
			 is_match    ? TONE_GOOD
			 : is_middle ? TONE_BOLD
				     : TONE_PLAIN,
			 prefix, row->group, report_call_marks(row->flags));
}

static struct error *write_table(void *context, FILE *stream, struct text_style style)
{
	const struct list_pane *pane = context;
	const struct report_context *report = report_of(pane);
	bool is_by_self = pane->base.id == PANE_FUNCTIONS || pane->base.id == PANE_INVERTED;
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table,
			 !group_by_is_code(report->options->by) ? "Share"
			 : is_by_self				? "Self"
								: "Total",
			 CELL_FIGURE);
	table_add_column(&table, amount_title(report->view), CELL_FIGURE);
	table_add_column(&table, is_by_self ? "Total" : "Self", CELL_FIGURE);
	if (report->quality.has_wall_time)
		table_add_optional_column(&table, "Blocked", CELL_FIGURE, COLUMN_STATISTIC);
	report_add_group_columns(report, &table);
	uint64_t end = (uint64_t)pane->first_fitted + FITTED_ROWS + pane->base.host->height;
	for (uint32_t i = pane->first_fitted; i < MIN(end, pane->rows.count); i++)
		add_row(pane, &table, &pane->rows.items[i]);
	return table_write(&table, stream, style);
}

static struct error *list_draw(struct pane *base)
{
	struct list_pane *pane = (struct list_pane *)base;
	struct pane_host *host = base->host;
	const struct report_context *report = report_of(pane);
	int width = host->screen.width;
	scroller_keep_in_view(&pane->cursor, pane->rows.count, host->height - 1);
	if (!pane->rows.count)
		return error_new(ERROR_NOT_FOUND, "%s",
				 report->view->is_filtered
					 ? "No samples pass the filters; u undoes the last."
					 : "There are no samples.");
	pane->first_fitted = pane->cursor.top / FITTED_ROWS * FITTED_ROWS;
	SCOPED(toned_text_fini) struct toned_text text = {0};
	TRY(toned_text_fill(&text, width, write_table, pane));
	screen_draw(host->top, 0, width, (struct look){0}, text.lines.items[0]);
	for (uint32_t y = 1, i = pane->cursor.top; (int)y < host->height && i < pane->rows.count;
	     y++, i++)
		screen_draw(host->top + (int)y, 0, width,
			    (struct look){.is_reversed = i == pane->cursor.at},
			    text.lines.items[i - pane->first_fitted + 1]);
	uint32_t group = present_row(pane)->group;
	pane_describe(host, figure_format("%u/%u  ", pane->cursor.at + 1, pane->rows.count).text,
		      flat_group(&report->flat, group));
	if (group_by_is_function(report->options->by))
		host->model.chosen = model_key_of(report, group);
	return NULL;
}

static struct error *set_open(struct list_pane *pane, const struct call_row *row, bool is_open)
{
	return id_map_set(&pane->opened, row->key, is_open) ? rebuild(pane) : error_no_memory();
}

static struct error *press_in_tree(struct list_pane *pane, const struct call_row *row, int key)
{
	bool toggles = key == PRESS_ENTER || key == ' ';
	if (row->kind == ROW_CLOSED && (toggles || key == PRESS_RIGHT))
		return set_open(pane, row, true);
	if (row->kind == ROW_OPEN && (toggles || key == PRESS_LEFT))
		return set_open(pane, row, false);
	if (key == PRESS_RIGHT && row->kind == ROW_OPEN)
		pane->cursor.at++;
	while (key == PRESS_LEFT && row->depth && present_row(pane)->depth >= row->depth)
		pane->cursor.at--;
	if (key == PRESS_ENTER)
		pane->base.host->shown = PANE_SOURCE;
	return NULL;
}

static struct error *press_in_flat(struct list_pane *pane, int key)
{
	static const char *const orders[] = {"self", "total", "name"};
	enum group_by by = pane->options.by;
	if (key == PRESS_ENTER && present_row(pane)) {
		const struct group *group =
			flat_group(&report_of(pane)->flat, present_row(pane)->group);
		if (!group_by_is_function(by))
			return model_keep_group(&pane->base.host->model, by, group);
		pane->base.host->shown = PANE_SOURCE;
	}
	if (key != 'o' && key != 'g')
		return NULL;
	if (key == 'o') {
		pane->order = (pane->order + 1) % ORDER_COUNT;
	} else {
		pane->options.by = group_by_names[by + 1] ? by + 1 : GROUP_BY_FUNCTION;
		forget_figures(pane);
	}
	log_at(LOG_NOTICE, "by %s, in the order of %s", group_by_names[pane->options.by],
	       orders[pane->order]);
	pane->has_moved = false;
	return rebuild(pane);
}

static struct error *list_press(struct pane *base, struct press press)
{
	struct list_pane *pane = (struct list_pane *)base;
	if (press.key == PRESS_BUTTON) {
		uint32_t clicked = pane->cursor.top + press.y - 1;
		if (!press.y || clicked >= pane->rows.count)
			return NULL;
		press.key = clicked == pane->cursor.at ? PRESS_ENTER : PRESS_OTHER;
		pane->cursor.at = clicked;
	}
	pane->has_moved = true;
	if (scroller_move(&pane->cursor, press.key, pane->rows.count, base->host->height - 1))
		return NULL;
	if (base->id == PANE_FUNCTIONS)
		return press_in_flat(pane, press.key);
	const struct call_row *row = present_row(pane);
	if (row && base->id != PANE_CALLERS)
		return press_in_tree(pane, row, press.key);
	if (row && press.key == PRESS_ENTER && row->kind == ROW_PLAIN)
		base->host->shown = PANE_SOURCE;
	return press.key == PRESS_ENTER ? list_update(base, false, true) : NULL;
}

static bool row_matches(const void *context, uint32_t index)
{
	const struct list_pane *pane = context;
	const struct model *model = &pane->base.host->model;
	uint32_t group = pane->rows.items[index].group;
	return pane->options.by == GROUP_BY_FUNCTION
		       ? model->matches[group]
		       : pattern_matches(&model->search,
					 flat_group(&pane->regrouped.flat, group)->name);
}

static struct error *list_find(struct pane *base, int step)
{
	struct list_pane *pane = (struct list_pane *)base;
	pane->has_moved = true;
	return scroller_find(&pane->cursor, pane->rows.count, step, row_matches, pane);
}

const struct pane_ops list_pane_ops = {.size = sizeof(struct list_pane),
				       .fini = list_fini,
				       .update = list_update,
				       .draw = list_draw,
				       .press = list_press,
				       .find = list_find};
