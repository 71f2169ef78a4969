#include "report/terminal/screen.h"

#include "base/text/text.h"

#ifdef HAVE_NCURSES

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <termios.h>
#include <wchar.h>

#include "base/shared_library.h"
#include "os/ending_signals.h"

// clang-format off
#define CURSES_FUNCTIONS(F) \
	F(newterm) F(endwin) F(newwin) F(cbreak) F(noecho) F(nonl) F(curs_set) F(keypad) F(nodelay) \
	F(set_escdelay) F(mousemask) F(mouseinterval) F(getmouse) F(wgetch) F(tigetstr) F(tigetnum) \
	F(start_color) F(use_default_colors) F(init_pair) F(getmaxx) F(getmaxy) F(werase) F(wmove) \
	F(wattr_set) F(waddnwstr) F(wrefresh) F(clearok)
// clang-format on

static struct {
	CURSES_FUNCTIONS(FUNCTION_POINTER)
} curses;

enum { FIRST_FILL_PAIR = 16, ESCAPE_DELAY_MS = 50, CONTROL_L = 12, LEAST_WIDTH_FOR_DOTS = 20 };

static struct {
	WINDOW *window;
	FILE *keyboard;
	int fd;
	struct screen_facts facts;
	struct termios modes;
	char farewell[256]; // what puts the terminal back
} screen;

static const int crashes[] = {SIGSEGV, SIGABRT, SIGILL, SIGFPE};

const char *screen_missing(void)
{
	static struct shared_library library =
		SHARED_LIBRARY("libncursesw.so.6", curses, CURSES_FUNCTIONS);
	return shared_library_missing(&library);
}

/* Nothing of ncurses may be called here. */
static void restore_and_die(int number)
{
	if (screen.window) {
		(void)!write(screen.fd, screen.farewell, strlen(screen.farewell));
		tcsetattr(screen.fd, TCSANOW, &screen.modes);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static void prepare_for_crash(bool has_mouse)
{
	static const char *const undoing[] = {"sgr0", "rmkx", "cnorm", "rmcup"};
	char *text = screen.farewell;
	snprintf(text, sizeof(screen.farewell), "%s", has_mouse ? "\033[?1000l\033[?1006l" : "");
	for (size_t i = 0; i < COUNT_OF(undoing); i++)
		snprintf(text + strlen(text), sizeof(screen.farewell) - strlen(text), "%s",
			 curses.tigetstr(undoing[i]) ?: "");
	for (size_t i = 0; i < COUNT_OF(crashes); i++) {
		struct sigaction before;
		if (sigaction(crashes[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			signal(crashes[i], restore_and_die);
	}
}

static bool start_colours(void)
{
	static const short of_8[] = {[FILL_WAIT] = COLOR_CYAN,
				     COLOR_GREEN,
				     COLOR_YELLOW,
				     COLOR_RED,
				     COLOR_WHITE,
				     COLOR_MAGENTA};
	static const short of_256[] = {[FILL_WAIT] = 110, 120, 214, 209, 221, 180};
	int count = curses.tigetnum("colors");
	if (count < 8 || curses.start_color() == ERR || curses.use_default_colors() == ERR)
		return false;
	curses.init_pair(TONE_WARM, COLOR_YELLOW, -1);
	curses.init_pair(TONE_HOT, COLOR_RED, -1);
	curses.init_pair(TONE_GOOD, COLOR_GREEN, -1);
	for (size_t fill = FILL_WAIT; fill < COUNT_OF(of_8); fill++)
		curses.init_pair((short)(FIRST_FILL_PAIR + fill), COLOR_BLACK,
				 (count < 256 ? of_8 : of_256)[fill]);
	return true;
}

struct error *screen_open(FILE *stream, bool may_use_colour)
{
	setlocale(LC_CTYPE, "");
	screen.fd = fileno(stream);
	tcgetattr(screen.fd, &screen.modes);
	// Standard input may be a pipe, with a profile or for a program.
	screen.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!screen.keyboard)
		return error_system(errno, "opening the keyboard, /dev/tty");
	// ncurses would keep to these, whatever the window's size.
	unsetenv("COLUMNS");
	unsetenv("LINES");
	if (!curses.newterm(NULL, stream, screen.keyboard))
		return error_new(
			ERROR_UNSUPPORTED,
			"the terminal '%s' is unknown here; set TERM=xterm, or use 'sonde report'",
			getenv("TERM"));
	if (!(screen.window = curses.newwin(0, 0, 0, 0))) {
		curses.endwin();
		return error_no_memory();
	}
	curses.cbreak();
	curses.noecho();
	curses.nonl();
	curses.curs_set(0);
	curses.keypad(screen.window, true);
	curses.nodelay(screen.window, true);
	curses.set_escdelay(ESCAPE_DELAY_MS);
	curses.mouseinterval(0);
	prepare_for_crash(curses.mousemask(
		BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL));
	screen.facts = (struct screen_facts){.has_colour = may_use_colour && start_colours(),
					     .is_utf8 = text_equal(nl_langinfo(CODESET), "UTF-8")};
	return NULL;
}

void screen_close(void)
{
	if (TAKE(screen.window))
		curses.endwin();
}

void screen_suspend(void)
{
	curses.endwin();
	ending_signals_suspend();
	screen_show();
}

struct screen_facts screen_clear(void)
{
	curses.werase(screen.window);
	screen.facts.width = curses.getmaxx(screen.window);
	screen.facts.height = curses.getmaxy(screen.window);
	return screen.facts;
}

void screen_show(void)
{
	curses.wrefresh(screen.window);
}

static void set_look(struct look look)
{
	attr_t attributes =
		(look.is_reversed ? A_REVERSE : 0) | (look.is_underlined ? A_UNDERLINE : 0);
	if (look.tone == TONE_BOLD || look.tone == TONE_HOT)
		attributes |= A_BOLD;
	if (look.tone == TONE_FAINT && !look.is_reversed)
		attributes |= A_DIM;
	unsigned pair = look.tone >= TONE_WARM ? look.tone : 0;
	pair = look.fill ? FIRST_FILL_PAIR + look.fill : pair;
	curses.wattr_set(screen.window, attributes,
			 (short)(screen.facts.has_colour && !look.is_reversed ? pair : 0), NULL);
}

void screen_draw(int y, int x, int width, struct look look, const char *text)
{
	if (curses.wmove(screen.window, y, x) == ERR)
		return;
	int left = MIN(width, screen.facts.width - x);
	struct look present = look;
	set_look(look);
	for (size_t length; *text && *text != '\n'; text += length) {
		if ((length = tone_read(text, &present.tone))) {
			set_look(present.tone == TONE_PLAIN ? look : present);
			continue;
		}
		uint32_t code;
		length = text_decode_utf8(text, &code);
		bool is_shown = length && !text_is_control(code) && wcwidth((wchar_t)code) >= 0;
		wchar_t character = is_shown ? (wchar_t)code : L'?';
		if (wcwidth(character) > left)
			break;
		curses.waddnwstr(screen.window, &character, 1);
		left -= wcwidth(character);
		length = MAX(length, 1);
	}
	for (set_look(look); left > 0; left--)
		curses.waddnwstr(screen.window, L" ", 1);
	if (*text && *text != '\n' && width >= LEAST_WIDTH_FOR_DOTS &&
	    curses.wmove(screen.window, y, MIN(x + width, screen.facts.width) - 3) != ERR)
		curses.waddnwstr(screen.window, L"...", 3);
}

int screen_keyboard_fd(void)
{
	return fileno(screen.keyboard);
}

static struct press read_mouse(void)
{
	MEVENT event = {0};
	curses.getmouse(&event);
	int key = event.bstate & BUTTON1_PRESSED    ? PRESS_BUTTON
		  : event.bstate & BUTTON1_RELEASED ? PRESS_BUTTON_RELEASE
		  : event.bstate & BUTTON4_PRESSED  ? PRESS_UP
		  : event.bstate & BUTTON5_PRESSED  ? PRESS_DOWN
						    : PRESS_OTHER;
	return (struct press){key, event.x, event.y};
}

struct press screen_next_press(void)
{
	static const struct {
		int theirs, ours;
	} keys[] = {
		{ERR, PRESS_NOTHING},	      {KEY_UP, PRESS_UP},
		{KEY_DOWN, PRESS_DOWN},	      {KEY_LEFT, PRESS_LEFT},
		{KEY_RIGHT, PRESS_RIGHT},     {KEY_PPAGE, PRESS_PAGE_UP},
		{KEY_NPAGE, PRESS_PAGE_DOWN}, {KEY_HOME, PRESS_HOME},
		{KEY_END, PRESS_END},	      {KEY_BTAB, PRESS_BACK_TAB},
		{KEY_ENTER, PRESS_ENTER},     {'\n', PRESS_ENTER},
		{'\b', PRESS_BACKSPACE},      {KEY_BACKSPACE, PRESS_BACKSPACE},
	};
	int key = curses.wgetch(screen.window);
	if (key == CONTROL_L)
		curses.clearok(screen.window, true);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (key == keys[i].theirs)
			return (struct press){.key = keys[i].ours};
	return key == KEY_MOUSE ? read_mouse()
				: (struct press){.key = key < KEY_MIN ? key : PRESS_OTHER};
}

#else

const char *screen_missing(void)
{
	return "this Sonde was built without it";
}

// None of these is reached, since the check fails.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
struct error *screen_open(FILE *stream, bool may_use_colour) { abort(); }
void screen_close(void) {}
void screen_suspend(void) { abort(); }
struct screen_facts screen_clear(void) { abort(); }
void screen_show(void) { abort(); }
void screen_draw(int y, int x, int width, struct look look, const char *text) { abort(); }
int screen_keyboard_fd(void) { abort(); }
struct press screen_next_press(void) { abort(); }
// clang-format on

#endif

struct error *screen_check(FILE *stream)
{
	const char *kind = getenv("TERM") ?: "";
	struct error *err = NULL;
	if (!isatty(fileno(stream)))
		err = error_new(ERROR_OTHER, "this needs a terminal, and standard output is none");
	else if (!*kind || text_equal(kind, "dumb"))
		err = error_new(ERROR_OTHER,
				"this needs a terminal that can move its cursor, and TERM is '%s'",
				kind);
	else if (screen_missing())
		err = error_new(ERROR_UNSUPPORTED, "this needs ncursesw: %s", screen_missing());
	return error_advise(err, "'sonde report' gives the same as text");
}
