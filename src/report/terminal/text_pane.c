/* The panes that show the text of a report: the summary, the source, the notes, a program's output
 * and the help. */
#include "base/text/text.h"
#include "report/annotate.h"
#include "report/quality_summary.h"
#include "report/summary/text.h"
#include "report/terminal/pane.h"

static const char help[] =
	"Screens\n"
	"  1-8, Tab    Choose one. c and s show the callers and the source of a function\n"
	"  !           What was recorded, and every warning\n"
	"  Arrows      Move; also j, k, Page Up and Down, Home, End, and the mouse\n"
	"  /  n  N     Search for a pattern, and go to the next or the last match\n"
	"  q           Quit\n"
	"Filters, which all screens follow\n"
	"  f  x  r     Focus on the function, hide it, or make it the root\n"
	"  :           Type a filter of 'sonde report': thread 7, state blocked, last 5s\n"
	"  u  U        Undo the last filter, or all\n"
	"In each screen\n"
	"  Functions   Enter: source. o: order. g: by line, module, thread and so on\n"
	"  Trees       Right and Left open and close a call\n"
	"  Callers     Enter puts a caller or callee in the middle\n"
	"  Source      d: instructions. a: the cold lines too\n"
	"  Flame       Enter zooms in, and Backspace out\n"
	"  Timeline    Space begins and ends a range, or drag. +, -: zoom to it, and out\n"
	"              Enter: only this thread. g: by thread, process or rank\n";

struct text_pane {
	struct pane base;
	struct toned_text text;
	uint32_t pinned;	// lines that stay in view, since they may hold a warning
	struct scroller cursor; // among the others
	bool marks_cursor, follows_end;
	uint64_t function;
	struct annotate_options listing;
};

static void text_fini(struct pane *base)
{
	toned_text_fini(&((struct text_pane *)base)->text);
}

static struct error *write_summary(const struct view *view, FILE *stream, struct text_style style)
{
	if (!view_is_timed(view))
		return error_new(ERROR_UNSUPPORTED, "A summary is of time, and not of %s.",
				 view_event_name(view));
	SCOPED(summary_fini) struct summary summary = {0};
	return summary_init(&summary, view)
		       ?: summary_write_text(&summary, "", true, stream, style);
}

static struct error *write_source(struct text_pane *pane, FILE *stream, struct text_style style)
{
	const struct model *model = &pane->base.host->model;
	const struct report_context *report = model_report(model);
	const struct flat_row *row = model_chosen_row(model);
	if (!row || flat_group(&report->flat, row->group)->kind != GROUP_REAL)
		return error_new(ERROR_NOT_FOUND, "%s has no source; c shows its callers.",
				 row ? flat_group(&report->flat, row->group)->name
				     : "An empty profile");
	pane->function = model_key_of(report, row->group);
	pane->listing.symbols = loaded_symbol_settings(model->loaded);
	pane->listing.style = style;
	return annotate_write_row(report->view, &report->flat, row, &pane->listing, stream);
}

static struct error *write_text(void *context, FILE *stream, struct text_style style)
{
	struct text_pane *pane = context;
	const struct pane_host *host = pane->base.host;
	if (pane->base.id == PANE_OUTPUT)
		return host->write_output(host->context, stream);
	if (pane->base.id == PANE_HELP) {
		fprintf(stream, "%s%s", host->more_help ?: "", help);
		return NULL;
	}
	const struct report_context *report = model_report(&host->model);
	if (pane->base.id == PANE_SOURCE)
		return write_source(pane, stream, style);
	if (pane->base.id == PANE_SUMMARY)
		return write_summary(report->view, stream, style);
	quality_summary_write_head(report->view, &report->quality, stream, style);
	quality_summary_write_quality(report->view, &report->quality, NOTES_IN_FULL, stream, style);
	return NULL;
}

static uint32_t line_count(const struct text_pane *pane)
{
	return pane->text.lines.count - pane->pinned;
}

static const char *line_at(const struct text_pane *pane, uint32_t index)
{
	return pane->text.lines.items[pane->pinned + index];
}

static int room_of(const struct text_pane *pane)
{
	return pane->base.host->height - (int)pane->pinned;
}

/* A row of a listing begins with its share, by self. */
static uint32_t hottest_line(const struct text_pane *pane)
{
	uint32_t hottest = 0;
	double most = 0;
	for (uint32_t i = 0; i < line_count(pane); i++) {
		const char *line = line_at(pane, i) + strspn(line_at(pane, i), " ");
		char *end;
		double share = strtod(line + tone_read(line, &(enum tone){0}), &end);
		if (*end == '%' && share > most) {
			most = share;
			hottest = i;
		}
	}
	return hottest;
}

/* The lines above a listing, without the empty one, and the head of its table. */
static void pin_head(struct text_pane *pane)
{
	const char **lines = pane->text.lines.items;
	uint32_t count = pane->text.lines.count, empty = 0;
	while (empty < count && *lines[empty])
		empty++;
	if (empty + 1 >= count || (int)empty >= pane->base.host->height / 2)
		return;
	memmove(&lines[empty], &lines[empty + 1],
		(--pane->text.lines.count - empty) * sizeof(*lines));
	pane->pinned = empty + 1;
}

static struct error *refill(struct text_pane *pane, bool starts_over)
{
	pane->pinned = 0;
	TRY(toned_text_fill(&pane->text, pane->base.host->screen.width, write_text, pane));
	if (pane->base.id != PANE_SOURCE)
		return NULL;
	pin_head(pane);
	if (starts_over) {
		pane->marks_cursor = true;
		pane->cursor.at = hottest_line(pane);
		pane->cursor.top = MAX((int)pane->cursor.at - room_of(pane) / 2, 0);
	}
	return NULL;
}

static struct error *text_update(struct pane *base, bool is_stale, bool is_entered)
{
	struct text_pane *pane = (struct text_pane *)base;
	bool is_other = base->id == PANE_SOURCE && pane->function != base->host->model.chosen;
	pane->follows_end |= is_entered && base->id == PANE_OUTPUT;
	return is_stale || is_other || base->id == PANE_OUTPUT
		       ? refill(pane, is_other && is_entered)
		       : NULL;
}

static struct error *text_draw(struct pane *base)
{
	struct text_pane *pane = (struct text_pane *)base;
	struct pane_host *host = base->host;
	uint32_t count = line_count(pane);
	pane->cursor.at = pane->follows_end ? count : pane->cursor.at;
	scroller_keep_in_view(&pane->cursor, count, room_of(pane));
	for (uint32_t y = 0; (int)y < host->height; y++) {
		uint32_t index = y < pane->pinned ? y : y + pane->cursor.top;
		bool is_marked = pane->marks_cursor && index == pane->pinned + pane->cursor.at;
		if (index < pane->text.lines.count)
			screen_draw(host->top + (int)y, 0, host->screen.width,
				    (struct look){.is_reversed = is_marked},
				    pane->text.lines.items[index]);
	}
	int64_t below = (int64_t)count - pane->cursor.top - room_of(pane);
	if (below > 0)
		snprintf(host->detail, sizeof(host->detail), "%u more line%s below",
			 (unsigned)below, plural(below));
	return NULL;
}

static struct error *text_press(struct pane *base, struct press press)
{
	struct text_pane *pane = (struct text_pane *)base;
	if (base->id == PANE_SOURCE && (press.key == 'd' || press.key == 'a')) {
		*(press.key == 'd' ? &pane->listing.disassembles : &pane->listing.shows_all) ^=
			true;
		return refill(pane, true);
	}
	// Without a cursor to see, a key scrolls at once.
	if (!pane->marks_cursor)
		pane->cursor.at =
			pane->cursor.top + (press.key == PRESS_DOWN ? room_of(pane) - 1 : 0);
	if (scroller_move(&pane->cursor, press.key, line_count(pane), room_of(pane)))
		pane->follows_end = base->id == PANE_OUTPUT && press.key == PRESS_END;
	return NULL;
}

static bool line_matches(const void *context, uint32_t index)
{
	const struct text_pane *pane = context;
	const struct model *model = &pane->base.host->model;
	return strstr(line_at(pane, index), model->search_text) ||
	       pattern_matches(&model->search, line_at(pane, index));
}

static struct error *text_find(struct pane *base, int step)
{
	struct text_pane *pane = (struct text_pane *)base;
	pane->follows_end = false;
	TRY(scroller_find(&pane->cursor, line_count(pane), step, line_matches, pane));
	pane->marks_cursor = true;
	return NULL;
}

const struct pane_ops text_pane_ops = {.size = sizeof(struct text_pane),
				       .fini = text_fini,
				       .update = text_update,
				       .draw = text_draw,
				       .press = text_press,
				       .find = text_find};
