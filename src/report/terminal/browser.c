#include "report/terminal/browser.h"

#include <pthread.h>
#include <signal.h>

#include "base/log.h"
#include "base/text/text.h"
#include "os/ending_signals.h"
#include "report/terminal/frame.h"

enum { CONTROL_U = 21 };

static const struct {
	const struct pane_ops *ops;
	const char *keys;
} kinds[PANE_COUNT] = {
	[PANE_SUMMARY] = {&text_pane_ops, "Tab next screen  ! warnings"},
	[PANE_FUNCTIONS] = {&list_pane_ops, "Enter source  c callers  f focus  o order  / search"},
	[PANE_TREE] = {&list_pane_ops, "Enter open  s source  f focus  x hide  / search"},
	[PANE_INVERTED] = {&list_pane_ops, "Enter open  s source  f focus  x hide  / search"},
	[PANE_CALLERS] = {&list_pane_ops, "Enter go there  s source  f focus  Esc back"},
	[PANE_SOURCE] = {&text_pane_ops, "d instructions  a all lines  c callers  Esc back"},
	[PANE_FLAME] = {&flame_pane_ops, "Enter zoom  Backspace out  s source  / search"},
	[PANE_TIMELINE] = {&timeline_pane_ops, "Space range  Enter only this  u undo  +- zoom"},
	[PANE_OUTPUT] = {&text_pane_ops, "End follow  Esc back"},
	[PANE_NOTES] = {&text_pane_ops, "Esc back"},
	[PANE_HELP] = {&text_pane_ops, "Esc back"},
};

struct pane_state {
	struct pane *pane;
	uint64_t version; // of the model that it was updated for
	int width, height;
	struct error *failure; // of that update, which is shown in its place
};

struct browser {
	struct browser_options options;
	struct pane_host host;
	struct pane_state panes[PANE_COUNT];
	enum pane_id drawn, previous;
	char *title;
	char prompt[512]; // begins with '/' or ':' while a line is being typed
	log_sink *earlier_sink;
	bool is_open;
};

/* There is one terminal, and any thread may log. */
static struct {
	pthread_mutex_t lock;
	char text[512];
} message = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void set_message(const char *text)
{
	pthread_mutex_lock(&message.lock);
	snprintf(message.text, sizeof(message.text), "%s", text);
	pthread_mutex_unlock(&message.lock);
}

struct error *browser_new(const struct browser_options *options, struct browser **out)
{
	AUTO(browser_free) struct browser *browser = calloc(1, sizeof(*browser));
	if (!browser)
		return error_no_memory();
	browser->options = *options;
	browser->host = (struct pane_host){.shown = PANE_FUNCTIONS,
					   .more_help = options->more_help,
					   .write_output = options->write_output,
					   .context = options->context};
	browser->drawn = browser->previous = PANE_FUNCTIONS;
	for (enum pane_id id = 0; id < PANE_COUNT; id++) {
		if (!(browser->panes[id].pane = calloc(1, kinds[id].ops->size)))
			return error_no_memory();
		*browser->panes[id].pane = (struct pane){&browser->host, id};
	}
	TRY(filter_steps_init(&browser->host.model.steps, options->filter));
	*out = TAKE(browser);
	return NULL;
}

void browser_free(struct browser *browser)
{
	if (!browser)
		return;
	if (browser->is_open) {
		screen_close();
		log_redirect(browser->earlier_sink);
	}
	for (enum pane_id id = 0; id < PANE_COUNT && browser->panes[id].pane; id++) {
		kinds[id].ops->fini(browser->panes[id].pane);
		free(browser->panes[id].pane);
		error_free(browser->panes[id].failure);
	}
	model_fini(&browser->host.model);
	free(browser->title);
	free(browser);
}

struct error *browser_show(struct browser *browser, struct loaded *loaded)
{
	return model_show(&browser->host.model, loaded);
}

struct error *browser_open(struct browser *browser, FILE *stream)
{
	TRY(screen_open(stream, browser->options.may_use_colour));
	browser->is_open = true;
	browser->earlier_sink = log_redirect(set_message);
	return NULL;
}

void browser_set_title(struct browser *browser, const char *title)
{
	free(browser->title);
	browser->title = title ? strdup(title) : NULL;
}

bool browser_has_range(const struct browser *browser)
{
	return filter_steps_range(&browser->host.model.steps);
}

void browser_drop_ranges(struct browser *browser)
{
	struct filter_steps *steps = &browser->host.model.steps;
	for (const struct filter_step *range; (range = filter_steps_range(steps));)
		filter_steps_remove(steps, range - steps->list.items);
}

/* Whether the pane in view is ready for its other operations. */
static bool update_pane(struct browser *browser)
{
	const struct pane_host *host = &browser->host;
	struct pane_state *state = &browser->panes[host->shown];
	bool is_entered = host->shown != browser->drawn;
	if (is_entered && browser->drawn < PANE_NOTES)
		browser->previous = browser->drawn;
	browser->drawn = host->shown;
	if (!host->model.figures && host->shown != PANE_OUTPUT && host->shown != PANE_HELP)
		return false;
	bool is_stale = state->version != host->model.version ||
			state->width != host->screen.width || state->height != host->screen.height;
	if (is_stale || is_entered || !state->failure) {
		is_stale |= state->failure != NULL;
		error_free(state->failure);
		state->failure = kinds[host->shown].ops->update(state->pane, is_stale, is_entered);
	}
	state->version = host->model.version;
	state->width = host->screen.width;
	state->height = host->screen.height;
	return !state->failure;
}

static void draw(struct browser *browser)
{
	struct pane_host *host = &browser->host;
	struct pane_state *state = &browser->panes[host->shown];
	host->screen = screen_clear();
	AUTO(error_free) struct error *err = frame_draw(host, browser->title);
	bool is_ready = update_pane(browser);
	if (is_ready && !err && host->height)
		err = kinds[host->shown].ops->draw(state->pane);
	if (err || !is_ready)
		screen_draw(host->top + 1, 2, host->screen.width, (struct look){0},
			    err		     ? err->message
			    : state->failure ? state->failure->message
					     : "Sampling...");
	char line[sizeof(message.text) + 1];
	pthread_mutex_lock(&message.lock);
	if (*browser->prompt)
		snprintf(line, sizeof(line), "%s_", browser->prompt);
	else if (*message.text)
		snprintf(line, sizeof(line), "%s", message.text);
	else
		snprintf(line, sizeof(line), "? help  q quit  %s%s",
			 browser->options.more_keys ?: "", kinds[host->shown].keys);
	pthread_mutex_unlock(&message.lock);
	frame_draw_foot(host, line);
	screen_show();
}

static struct error *find(struct browser *browser, int step)
{
	enum pane_id id = browser->host.shown;
	return browser->host.model.search_text && update_pane(browser)
		       ? kinds[id].ops->find(browser->panes[id].pane, step)
		       : NULL;
}

static struct error *type(struct browser *browser, int key)
{
	struct model *model = &browser->host.model;
	char *line = browser->prompt, kind = *line;
	size_t length = strlen(line);
	if (key == PRESS_BACKSPACE) {
		while (length > 1 && text_is_continuation(line[length - 1]))
			length--;
		line[length - 1] = '\0';
	} else if (key == PRESS_ESCAPE || key == PRESS_ENTER || key == CONTROL_U) {
		line[key == CONTROL_U] = '\0';
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(browser->prompt)) {
		memcpy(line + length, (char[]){(char)key, '\0'}, 2);
	}
	if (key != PRESS_ENTER)
		return NULL;
	if (kind == '/')
		return model_search(model, line + 1) ?: find(browser, 0);
	return filter_steps_add_typed(&model->steps, line + 1, loaded_view(model->loaded)->profile)
		       ?: model_refilter(model, true);
}

static struct error *filter_by_chosen(struct model *model, const char *option)
{
	const struct flat_row *row = model_chosen_row(model);
	return row ? model_add_filter(model, option,
				      flat_group(&model_report(model)->flat, row->group)->name,
				      true)
		   : NULL;
}

static struct error *undo(struct model *model, bool all)
{
	if (!model->steps.list.count)
		return error_new(ERROR_USAGE, "there is no filter to undo");
	do
		filter_steps_remove(&model->steps, model->steps.list.count - 1);
	while (all && model->steps.list.count);
	return model_refilter(model, false);
}

/* The pane that a key or a click calls for, or PANE_COUNT. */
static enum pane_id pane_wanted(const struct browser *browser, struct press press)
{
	enum pane_id shown = browser->host.shown, tabs = frame_end_of_tabs(&browser->host);
	if (press.key >= '1' && press.key < '1' + (int)tabs)
		return press.key - '1';
	switch (press.key) {
	case PRESS_BUTTON:
		return frame_tab_at(&browser->host, press);
	case '\t':
		return (MIN(shown, tabs - 1) + 1) % tabs;
	case PRESS_BACK_TAB:
		return (MIN(shown, tabs) + tabs - 1) % tabs;
	case 'c':
		return PANE_CALLERS;
	case 's':
		return PANE_SOURCE;
	case '!':
		return shown == PANE_NOTES ? browser->previous : PANE_NOTES;
	case '?':
		return shown == PANE_HELP ? browser->previous : PANE_HELP;
	case PRESS_ESCAPE:
		return browser->previous;
	default:
		return PANE_COUNT;
	}
}

static struct error *pass_to_pane(struct browser *browser, struct press press)
{
	const struct pane_host *host = &browser->host;
	press.key = press.key == 'j' ? PRESS_DOWN : press.key == 'k' ? PRESS_UP : press.key;
	press.y -= host->top;
	if (press.key == PRESS_BUTTON && (press.y < 0 || press.y >= host->height))
		return NULL;
	return update_pane(browser)
		       ? kinds[host->shown].ops->press(browser->panes[host->shown].pane, press)
		       : NULL;
}

static struct error *act(struct browser *browser, struct press press)
{
	struct model *model = &browser->host.model;
	if (*browser->prompt)
		return type(browser, press.key);
	enum pane_id wanted = pane_wanted(browser, press);
	if (wanted != PANE_COUNT) {
		browser->host.shown = wanted;
		return NULL;
	}
	switch (model->figures ? press.key : 0) {
	case '/':
	case ':':
		snprintf(browser->prompt, sizeof(browser->prompt), "%c", press.key);
		return NULL;
	case 'n':
	case 'N':
		return find(browser, press.key == 'n' ? 1 : -1);
	case 'f':
		return filter_by_chosen(model, "focus");
	case 'x':
		return filter_by_chosen(model, "hide");
	case 'r':
		return filter_by_chosen(model, "root");
	case 'u':
	case 'U':
		return undo(model, press.key == 'U');
	default:
		return pass_to_pane(browser, press);
	}
}

struct browser_event browser_step(struct browser *browser, struct pollfd *watched, unsigned count,
				  bool is_changed)
{
	watched[0] = (struct pollfd){.fd = screen_keyboard_fd(), .events = POLLIN};
	for (unsigned i = 1; i < count; i++)
		watched[i].revents = 0;
	if (is_changed)
		draw(browser);
	struct press press = screen_next_press();
	if (press.key == PRESS_NOTHING) {
		int signal = ending_signals_wait(watched, count);
		if (signal == SIGTSTP) {
			screen_suspend();
			return (struct browser_event){0};
		}
		return (struct browser_event){
			.signal = watched[0].revents & (POLLHUP | POLLERR) ? SIGHUP : signal};
	}
	bool is_typed = *browser->prompt;
	if (press.key != PRESS_OTHER && press.key != PRESS_BUTTON_RELEASE)
		set_message("");
	AUTO(error_free) struct error *err = act(browser, press);
	if (err)
		set_message(err->message);
	if (press.key != 'q' || is_typed)
		draw(browser);
	return (struct browser_event){.key = is_typed ? 0 : press.key};
}
