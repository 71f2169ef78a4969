/* The lines above and below the browser's panes. A warning is in sight on every screen. */
#pragma once

#include "report/terminal/pane.h"

static inline enum pane_id frame_end_of_tabs(const struct pane_host *host)
{
	return host->write_output ? PANE_OUTPUT + 1 : PANE_OUTPUT;
}

/* Draws all but the foot, and sets the host's `top` and `height`. `title` may be NULL, for the
 * profile's own. */
MUST_USE struct error *frame_draw(struct pane_host *host, const char *title);

/* After the pane: its detail, and a last line. */
void frame_draw_foot(const struct pane_host *host, const char *last_line);

/* The pane whose tab a click is on, or PANE_COUNT. */
enum pane_id frame_tab_at(const struct pane_host *host, struct press click);
