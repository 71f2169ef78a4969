#include "report/terminal/frame.h"

#include "base/text/time_text.h"
#include "report/quality_summary.h"

enum { TABS_ROW = 1, ROOMY_WIDTH = 100 };

static struct figure tab_of(const struct pane_host *host, enum pane_id id)
{
	static const char *const names[] = {"Summary",	"Functions", "Tree",
					    "Inverted", "Callers",   "Source",
					    "Flame",	"Timeline",  "Out"};
	bool is_roomy = host->screen.width >= ROOMY_WIDTH;
	bool is_tight = !is_roomy && host->write_output && id == PANE_FUNCTIONS;
	return figure_format(is_roomy ? " %d %s " : "%d %s", id + 1,
			     is_tight ? "Funcs" : names[id]);
}

/* Where they do not all fit, the first ones go. */
static int first_tab_column(const struct pane_host *host)
{
	int right = 0;
	for (enum pane_id id = 0; id <= host->shown && host->shown <= PANE_OUTPUT; id++)
		right += (int)strlen(tab_of(host, id).text) + !!id;
	return MIN(host->screen.width - right, 0);
}

enum pane_id frame_tab_at(const struct pane_host *host, struct press click)
{
	int right = first_tab_column(host);
	for (enum pane_id id = 0; click.y == TABS_ROW && id < frame_end_of_tabs(host); id++)
		if (click.x < (right += (int)strlen(tab_of(host, id).text) + 1))
			return id;
	return PANE_COUNT;
}

static void draw_tabs(const struct pane_host *host)
{
	int x = first_tab_column(host);
	for (enum pane_id id = 0; id < frame_end_of_tabs(host); id++) {
		struct figure tab = tab_of(host, id);
		screen_draw(TABS_ROW, x, (int)strlen(tab.text),
			    (struct look){.is_reversed = id == host->shown}, tab.text);
		x += (int)strlen(tab.text) + 1;
	}
}

static void draw_title(const struct pane_host *host, const char *title)
{
	char line[1024];
	const struct report_context *report =
		host->model.figures ? model_report(&host->model) : NULL;
	snprintf(line, sizeof(line), "%s", title ?: report ? report->view->title : "");
	if (report && report->view->event.name) {
		const struct view *view = report->view;
		const struct quality *quality = &report->quality;
		bool has_date = !title && view_began_at(view);
		snprintf(line + strlen(line), sizeof(line) - strlen(line), ": %s of %s%s%s%s",
			 figure_amount(view, view_amount(view, quality->whole.weight)).text,
			 quality->has_wall_time ? "wall time" : view_event_name(view),
			 quality->threads > 1
				 ? figure_format(" in %u threads", quality->threads).text
				 : "",
			 has_date ? ", begun " : "",
			 has_date ? figure_date(view_began_at(view)).text : "");
	}
	screen_draw(0, 0, host->screen.width, (struct look){.tone = TONE_BOLD}, line);
}

static struct error *draw_filters(struct pane_host *host)
{
	const struct report_context *report = model_report(&host->model);
	SCOPED(buffer_fini) struct buffer line = {0};
	double kept = share_of(report->quality.whole.weight, report->view->unfiltered_weight);
	buffer_put_text(&line, figure_format("Filtered to %.1f%%:", 100 * kept).text);
	size_t bare_size = line.size;
	filter_steps_describe(&host->model.steps, &line);
	if (!buffer_text(&line))
		return error_no_memory();
	if (line.size > bare_size)
		screen_draw(host->top++, 0, host->screen.width, (struct look){.tone = TONE_GOOD},
			    buffer_text(&line));
	return NULL;
}

static struct error *write_warnings(void *context, FILE *stream, struct text_style style)
{
	const struct report_context *report = context;
	quality_summary_write_samples(report->view, &report->quality, stream, style);
	quality_summary_write_notes(&report->quality, NOTES_IN_BRIEF, stream, style);
	quality_summary_write_idle(report->view, stream, style);
	return NULL;
}

/* The line on quality, and as many warnings as there is room for. Gives the first row that it used.
 */
static struct error *draw_warnings(const struct pane_host *host, int *bottom)
{
	SCOPED(toned_text_fini) struct toned_text text = {0};
	TRY(toned_text_fill(&text, 0, write_warnings, &host->model.figures->report));
	int width = host->screen.width, count = (int)text.lines.count;
	int shown = MIN(count, 1 + MAX(host->screen.height / 12, 1));
	*bottom -= shown;
	for (int i = 0; i < shown; i++)
		screen_draw(*bottom + i, 0, width,
			    (struct look){.tone = i ? TONE_WARM : TONE_FAINT}, text.lines.items[i]);
	if (shown < count) {
		struct figure more = figure_format(" ... ! shows %d more", count - shown);
		screen_draw(*bottom + shown - 1, MAX(width - (int)strlen(more.text), 0), width,
			    (struct look){.tone = TONE_BOLD}, more.text);
	}
	return NULL;
}

struct error *frame_draw(struct pane_host *host, const char *title)
{
	int bottom = host->screen.height - 1;
	host->top = TABS_ROW + 1;
	draw_title(host, title);
	draw_tabs(host);
	struct error *err =
		host->model.figures ? draw_filters(host) ?: draw_warnings(host, &bottom) : NULL;
	host->height = MAX(bottom - 1 - host->top, 0);
	*host->detail = '\0';
	return err;
}

void frame_draw_foot(const struct pane_host *host, const char *last_line)
{
	struct paragraph line;
	paragraph_make_printable(&line, host->detail);
	screen_draw(host->top + host->height, 0, host->screen.width,
		    (struct look){.tone = TONE_BOLD}, line.text);
	paragraph_make_printable(&line, last_line);
	screen_draw(host->screen.height - 1, 0, host->screen.width,
		    (struct look){.is_reversed = true}, line.text);
}
