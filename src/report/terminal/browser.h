/* The terminal browser of `sonde browse` and `sonde top`: its panes, and the keys that they share.
 * While it is open, what the lower layers log appears on its last line. */
#pragma once

#include <poll.h>
#include <stdio.h>

#include "load/load.h"

struct browser;

struct browser_options {
	const struct filter *filter; // as for loading; it must outlive the browser
	bool may_use_colour;

	// For a live program.
	const char *more_keys, *more_help;
	struct error *(*write_output)(void *context, FILE *stream);
	void *context;
};

MUST_USE struct error *browser_new(const struct browser_options *options, struct browser **out);

/* Gives the terminal back too. */
void browser_free(struct browser *browser);
DEFINE_AUTO(browser_free, struct browser)

/* Takes a profile that was loaded with overlay_base_filter, in place of the last. */
MUST_USE struct error *browser_show(struct browser *browser, struct loaded *loaded);

/* Takes the terminal over. Call screen_check and ending_signals_catch first. */
MUST_USE struct error *browser_open(struct browser *browser, FILE *stream);

/* The text is copied. NULL stands for the profile's own. */
void browser_set_title(struct browser *browser, const char *title);

/* Whether a range of time has been chosen, which would mean another in a later profile. */
bool browser_has_range(const struct browser *browser);
void browser_drop_ranges(struct browser *browser);

struct browser_event {
	int key;    // that was pressed, unless it was typed into a line; or 0. 'q' asks to quit
	int signal; // that asks us to end, or 0
};

/* Acts on one key or, if there is none, waits for one, a signal or any of `watched`, whose first
 * entry is for its own use. `is_changed` says that the screen has to be drawn first. */
struct browser_event browser_step(struct browser *browser, struct pollfd *watched, unsigned count,
				  bool is_changed);
