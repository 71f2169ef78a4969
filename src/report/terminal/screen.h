/* The terminal as a grid of characters and a source of keys. Only this knows of ncurses.
 *
 * A process has one screen. The terminal is put back when it is closed, and also on a crash. */
#pragma once

#include "base/error.h"
#include "report/text/style.h"

/* Any other key is the byte that it sends. */
enum {
	PRESS_NOTHING = -1,
	PRESS_ENTER = '\r',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_BUTTON,
	PRESS_BUTTON_RELEASE,
	PRESS_OTHER, // also a resize
};

struct press {
	int key;
	int x, y; // of the mouse
};

enum fill { FILL_NONE, FILL_WAIT, FILL_MATCH, FILL_WARM, FILL_WARM_COUNT = 4 };

struct look {
	enum tone tone;
	unsigned fill; // a background; FILL_WARM and those after it. Without colours there is none
	bool is_reversed, is_underlined;
};

struct screen_facts {
	int width, height;
	bool has_colour, is_utf8;
};

/* Why there is no ncurses, or NULL. */
const char *screen_missing(void);

/* Says what is amiss, if `stream` is no terminal that we can draw on. */
MUST_USE struct error *screen_check(FILE *stream);

/* Call ending_signals_catch first. */
MUST_USE struct error *screen_open(FILE *stream, bool may_use_colour);
void screen_close(void);

/* Gives the terminal back for as long as Ctrl-Z stops us. */
void screen_suspend(void);

/* Begins a new picture, which screen_show puts in place of the last. */
struct screen_facts screen_clear(void);
void screen_show(void);

/* Draws a line of text, up to its end or a newline, cut or padded to `width` columns. It may have
 * the codes of tones; any other character that cannot be shown becomes '?'. */
void screen_draw(int y, int x, int width, struct look look, const char *text);

/* Readable when screen_next_press, which never waits, may have something. */
int screen_keyboard_fd(void);
struct press screen_next_press(void);
