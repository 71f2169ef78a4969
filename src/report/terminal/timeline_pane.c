/* The timeline: a lane for each thread, process or rank, in which a range is chosen for all panes.
 */
#include "analysis/timeline/lanes.h"
#include "base/text/time_text.h"
#include "report/terminal/pane.h"
#include "report/text/shorten.h"

enum { NAME_WIDTH = 17, LEFT = NAME_WIDTH + 8, LABEL_EVERY = 10, LEVELS = 8 };

struct timeline_pane {
	struct pane base;
	struct lanes lanes;
	enum group_by by;	 // GROUP_BY_FUNCTION until it is chosen
	struct time_span zoomed; // empty for all
	struct scroller cursor;
	uint32_t column, anchor;
	bool has_anchor;
	uint64_t fullest; // of any cell but those of the first lane
};

static void timeline_fini(struct pane *base)
{
	lanes_fini(&((struct timeline_pane *)base)->lanes);
}

static uint64_t fullest_of(const struct lanes *lanes, uint32_t first, uint32_t end)
{
	uint64_t most = 1;
	for (uint32_t lane = first; lane < end; lane++)
		for (uint32_t column = 0; column < lanes->columns.count; column++)
			most = MAX(most, lanes_weights(lanes, lane, false)[column]);
	return most;
}

static struct error *rebuild(struct timeline_pane *pane)
{
	struct model *model = &pane->base.host->model;
	const struct view *view = loaded_view(model->loaded);
	const struct timed_samples *samples;
	TRY(model_samples(model, &samples));
	if (pane->by == GROUP_BY_FUNCTION) {
		pane->by = GROUP_BY_THREAD;
		vec_each(process, &view->profile->processes)
			pane->by = process->rank && process->rank != NO_INDEX ? GROUP_BY_RANK
									      : pane->by;
	}
	struct time_span span = pane->zoomed.to ? pane->zoomed : view->span;
	uint64_t room = MAX(pane->base.host->screen.width - LEFT, 2);
	// Two digits, so that the lanes fill the width and ranges are still round.
	uint64_t least = howmany(span.to - span.from, room - 1), unit = samples->tick_ns;
	while (100 * unit <= least)
		unit *= 10;
	struct time_bins columns = {.width = howmany(least, unit) * unit};
	columns.from = span.from / unit * unit;
	columns.count = howmany(span.to - columns.from, columns.width);
	TRY(lanes_update(&pane->lanes, view, samples, &model->figures->overlay.narrowing, pane->by,
			 columns));
	pane->fullest = pane->by == GROUP_BY_THREAD && view_is_timed(view)
				? columns.width
				: fullest_of(&pane->lanes, 1,
					     pane->lanes.list.count - !!pane->lanes.rest_count);
	pane->column = MIN(pane->column, columns.count - 1);
	pane->anchor = MIN(pane->anchor, columns.count - 1);
	return NULL;
}

static struct error *timeline_update(struct pane *base, bool is_stale, bool is_entered)
{
	(void)is_entered;
	return is_stale ? rebuild((struct timeline_pane *)base) : NULL;
}

static struct time_span span_of(const struct timeline_pane *pane, uint32_t a, uint32_t b)
{
	struct time_bins columns = pane->lanes.columns;
	return (struct time_span){columns.from + MIN(a, b) * columns.width,
				  MIN(columns.from + (MAX(a, b) + 1) * columns.width,
				      loaded_view(pane->base.host->model.loaded)->span.to)};
}

/* The one that is being chosen, or else that in force; empty if there is neither. */
static struct time_span marked_range(const struct timeline_pane *pane)
{
	const struct filter_step *step = filter_steps_range(&pane->base.host->model.steps);
	return pane->has_anchor ? span_of(pane, pane->anchor, pane->column)
	       : step		? step->range
				: (struct time_span){0};
}

static void name_lane(const struct timeline_pane *pane, uint32_t index, struct paragraph *out)
{
	const struct profile *profile = loaded_view(pane->base.host->model.loaded)->profile;
	uint32_t group = pane->lanes.list.items[index].group;
	if (group == NO_INDEX) {
		snprintf(out->text, sizeof(out->text), index ? "%u others" : "all",
			 pane->lanes.rest_count);
		return;
	}
	const struct group *own = &pane->lanes.groups.list.items[group];
	char text[128];
	if (pane->by == GROUP_BY_RANK)
		snprintf(text, sizeof(text), "%s", own->name);
	else
		snprintf(text, sizeof(text), "%u %s",
			 pane->by == GROUP_BY_THREAD ? profile->threads.items[own->row].tid
						     : profile->processes.items[own->row].pid,
			 own->name);
	paragraph_make_printable(out, text);
}

static void draw_lane(const struct timeline_pane *pane, uint32_t index, int y)
{
	static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	static const char *const letters[] = {"_", ",", ":", "-", "=", "+", "*", "#"};
	const struct lanes *lanes = &pane->lanes;
	const struct lane *lane = &lanes->list.items[index];
	bool is_present = index == pane->cursor.at;
	struct paragraph name;
	name_lane(pane, index, &name);
	shorten_end(name.text, NAME_WIDTH);
	screen_draw(y, 0, NAME_WIDTH, (struct look){.is_reversed = is_present}, name.text);
	double share = share_of(lane->running, lanes->list.items[0].running);
	screen_draw(y, NAME_WIDTH, LEFT - NAME_WIDTH, (struct look){0},
		    figure_format("%7s", figure_percent(share).text).text);
	uint64_t fullest =
		lane->group == NO_INDEX ? fullest_of(lanes, index, index + 1) : pane->fullest;
	struct time_span range = marked_range(pane);
	for (uint32_t column = 0; column < lanes->columns.count; column++) {
		uint64_t running = lanes_weights(lanes, index, false)[column];
		struct time_span own = span_of(pane, column, column);
		bool is_outside = range.to && (own.to <= range.from || own.from >= range.to);
		unsigned level = MIN(LEVELS * share_of(running, fullest), LEVELS - 1);
		const char *sign =
			running ? (pane->base.host->screen.is_utf8 ? blocks : letters)[level]
			: lanes_weights(lanes, index, true)[column] ? "."
								    : " ";
		struct look look = {.tone = is_outside ? TONE_FAINT
					    : running  ? TONE_WARM
						       : TONE_PLAIN};
		if (is_present && column == pane->column)
			screen_draw(y, LEFT + (int)column, 1, (struct look){.is_reversed = true},
				    "|");
		else
			screen_draw(y, LEFT + (int)column, 1, look, sign);
	}
}

/* Labels above, and below them a ruler that shows the range and the cursor. */
static void draw_axis(const struct timeline_pane *pane)
{
	const struct pane_host *host = pane->base.host;
	struct time_span range = marked_range(pane);
	screen_draw(host->top, 0, LEFT, (struct look){0}, "Seconds");
	screen_draw(host->top + 1, 0, LEFT, (struct look){.tone = TONE_BOLD},
		    figure_format("By %-*s%7s", NAME_WIDTH - 3, group_by_names[pane->by], "Running")
			    .text);
	for (uint32_t column = 0; column < pane->lanes.columns.count; column++) {
		struct time_span own = span_of(pane, column, column);
		bool is_inside = own.to > range.from && own.from < range.to,
		     is_label = !(column % LABEL_EVERY);
		struct figure label = figure_format("%.8g", (double)own.from / NS_PER_SECOND);
		if (is_label && (int)(LEFT + column + strlen(label.text)) <= host->screen.width)
			screen_draw(host->top, LEFT + (int)column, LABEL_EVERY, (struct look){0},
				    label.text);
		screen_draw(host->top + 1, LEFT + (int)column, 1,
			    (struct look){.tone = is_inside ? TONE_BOLD : TONE_FAINT},
			    column == pane->column ? "v"
			    : is_inside		   ? "="
			    : is_label		   ? "+"
						   : "-");
	}
}

static struct error *timeline_draw(struct pane *base)
{
	struct timeline_pane *pane = (struct timeline_pane *)base;
	struct pane_host *host = base->host;
	const struct view *view = loaded_view(host->model.loaded);
	uint32_t count = pane->lanes.list.count;
	scroller_keep_in_view(&pane->cursor, count, host->height - 2);
	draw_axis(pane);
	for (uint32_t y = 2, lane = pane->cursor.top; (int)y < host->height && lane < count;
	     y++, lane++)
		draw_lane(pane, lane, host->top + (int)y);
	struct time_span span =
		span_of(pane, pane->has_anchor ? pane->anchor : pane->column, pane->column);
	uint64_t running = lanes_weights(&pane->lanes, pane->cursor.at, false)[pane->column];
	struct paragraph name;
	name_lane(pane, pane->cursor.at, &name);
	snprintf(host->detail, sizeof(host->detail), "%s s%s%s  %.100s: %s",
		 figure_span(span.from, span.to).text, view_began_at(view) ? ", at " : "",
		 view_began_at(view) ? figure_time_of_day(view_began_at(view) + span.from).text
				     : "",
		 name.text,
		 pane->has_anchor ? "Space ends the range"
				  : figure_amount(view, view_amount(view, running)).text);
	return NULL;
}

static struct error *mark_edge(struct timeline_pane *pane)
{
	struct model *model = &pane->base.host->model;
	struct time_span range = marked_range(pane);
	pane->has_anchor ^= true;
	pane->anchor = pane->column;
	return pane->has_anchor ? NULL
				: filter_steps_add_range(&model->steps, range) ?: model_refilter(model, true);
}

static struct error *use_mouse(struct timeline_pane *pane, struct press press)
{
	pane->column = MIN((uint32_t)MAX(press.x - LEFT, 0), pane->lanes.columns.count - 1);
	if (press.key == PRESS_BUTTON_RELEASE) {
		pane->has_anchor &= pane->column != pane->anchor;
		return pane->has_anchor ? mark_edge(pane) : NULL;
	}
	if (press.y >= 2)
		pane->cursor.at = pane->cursor.top + press.y - 2;
	pane->has_anchor = false;
	return press.x < LEFT ? NULL : mark_edge(pane);
}

static struct error *timeline_press(struct pane *base, struct press press)
{
	struct timeline_pane *pane = (struct timeline_pane *)base;
	uint32_t group = pane->lanes.list.items[pane->cursor.at].group;
	int column = (int)pane->column;
	switch (press.key) {
	case PRESS_LEFT:
	case PRESS_RIGHT:
	case '<':
	case '>':
		column += press.key == PRESS_LEFT    ? -1
			  : press.key == PRESS_RIGHT ? 1
			  : press.key == '<'	     ? -LABEL_EVERY
						     : LABEL_EVERY;
		pane->column = MIN((uint32_t)MAX(column, 0), pane->lanes.columns.count - 1);
		return NULL;
	case PRESS_BUTTON:
	case PRESS_BUTTON_RELEASE:
		return use_mouse(pane, press);
	case PRESS_ENTER:
	case ' ':
		if (press.key == ' ' || pane->has_anchor)
			return mark_edge(pane);
		return group == NO_INDEX ? NULL
					 : model_keep_group(&base->host->model, pane->by,
							    &pane->lanes.groups.list.items[group]);
	case '+':
	case '-':
		pane->zoomed = press.key == '+' ? marked_range(pane) : (struct time_span){0};
		pane->has_anchor = false;
		return rebuild(pane);
	case 'g':
		pane->by = pane->by == GROUP_BY_RANK ? GROUP_BY_THREAD : pane->by + 1;
		return rebuild(pane);
	default:
		scroller_move(&pane->cursor, press.key, pane->lanes.list.count,
			      base->host->height - 2);
		return NULL;
	}
}

static bool lane_matches(const void *context, uint32_t index)
{
	const struct timeline_pane *pane = context;
	struct paragraph name;
	name_lane(pane, index, &name);
	return pattern_matches(&pane->base.host->model.search, name.text);
}

static struct error *timeline_find(struct pane *base, int step)
{
	struct timeline_pane *pane = (struct timeline_pane *)base;
	return scroller_find(&pane->cursor, pane->lanes.list.count, step, lane_matches, pane);
}

const struct pane_ops timeline_pane_ops = {.size = sizeof(struct timeline_pane),
					   .fini = timeline_fini,
					   .update = timeline_update,
					   .draw = timeline_draw,
					   .press = timeline_press,
					   .find = timeline_find};
