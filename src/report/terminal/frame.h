/* The lines above and below the browser's panes. A warning is in sight on every screen. */
#pragma once

#include "report/terminal/pane.h"

/* What they say that the model does not know. */
struct frame_words {
	const char *title; // in place of the profile's; or NULL
	const char *keys;
	const char *message; // in place of the keys, unless it is empty
	bool has_output;
};

/* Draws all but the detail and the keys, and sets the host's `top` and `height`. */
MUST_USE struct error *frame_draw(struct pane_host *host, const struct frame_words *words);

/* After the pane. */
void frame_draw_foot(const struct pane_host *host, const struct frame_words *words);

/* The pane whose tab a click is on, or PANE_COUNT. */
enum pane_id frame_tab_at(const struct pane_host *host, const struct frame_words *words,
			  struct press click);
