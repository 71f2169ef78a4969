#include "cli/live/live_screen.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analysis/filter/overlay.h"
#include "base/log.h"
#include "base/text/escape.h"
#include "base/text/lines.h"
#include "cli/framework/terminal.h"
#include "os/ending_signals.h"
#include "os/signal_relay.h"
#include "report/report.h"
#include "report/terminal/browser.h"
#include "sampling/permissions.h"

enum { KEYBOARD, PARTS, OUTPUT, WATCHED_COUNT };

enum { SHOWN_OUTPUT = 64 << 10, CLOSING_ROWS = 10, QUIET_WAIT_MS = 1000 };

#define LIVE_HELP                                                                      \
	"While it runs\n"                                                              \
	"  z           Freeze the screen, or go on. Choosing a range freezes it too\n" \
	"  w           Save the seconds that are shown, as a profile\n"

static const char launched_help[] =
	LIVE_HELP "  9           The program's output so far. All of it follows when you leave\n"
		  "  q  l        Quit and interrupt the program, or leave it to run on\n";

struct showing {
	struct live_screen *live;
	struct browser *browser;
	struct view_settings loading;
	char name[64];
	bool is_frozen;
	bool has_left;	 // the user, and not the recording, ended it
	int sent_signal; // on leaving
	int own_signal;	 // that asked us to end
};

static void name_subject(struct showing *showing)
{
	const struct record_options *options = showing->live->recording;
	struct procfs_stat first;
	const char *name = record_options_subject(options, &first);
	snprintf(showing->name, sizeof(showing->name), "%s",
		 options->command ? text_base_name(name) : name);
}

static struct error *write_output(void *context, FILE *stream)
{
	SCOPED(buffer_fini) struct buffer tail = {0}, line = {0};
	held_output_tail(context, SHOWN_OUTPUT, &tail);
	for (struct lines lines = lines_of(buffer_bytes(&tail)); lines_next(&lines);) {
		line.size = 0;
		// A carriage return begins the line again, as for a progress bar.
		for (const uint8_t *at = lines.line.data; at < piece_end(lines.line); at++)
			if (*at == '\r')
				line.size = 0;
			else
				buffer_put_u8(&line, *at == '\t' || !*at ? ' ' : *at);
		escape_write(stream, buffer_text(&line) ?: "");
		fputc('\n', stream);
	}
	return tail.failed || line.failed ? error_no_memory() : NULL;
}

static struct error *load(const struct showing *showing, struct loaded **out)
{
	const struct live_parts *parts = &showing->live->parts;
	return view_load(&showing->loading, parts->paths.items, parts->paths.count, true, out);
}

static void set_title(const struct showing *showing, uint64_t span_ns)
{
	const struct live_screen *live = showing->live;
	char title[160];
	snprintf(title, sizeof(title), "%s%s%s%s",
		 live->parts.has_ended ? "ENDED  "
		 : showing->is_frozen  ? "FROZEN  "
				       : "",
		 showing->name, span_ns ? ", last " : "", span_ns ? figure_ns(span_ns).text : "");
	browser_set_title(showing->browser, title);
}

static struct error *refresh(struct showing *showing, uint64_t *span_ns)
{
	struct loaded *loaded;
	if (!showing->live->parts.paths.count)
		return NULL;
	TRY(load(showing, &loaded));
	*span_ns = loaded_view(loaded)->span.to;
	return browser_show(showing->browser, loaded);
}

/* A stopped program would not take it. */
static void signal_all(const struct live_screen *live, int signal)
{
	kill(-live->recorder, signal);
	if (live->recording->command && signal_asks_to_end(signal))
		kill(-live->recorder, SIGCONT);
}

static void leave(struct showing *showing, struct browser_event event)
{
	const struct live_screen *live = showing->live;
	bool lets_run = event.key == 'l';
	showing->has_left = true;
	showing->own_signal = event.signal;
	if (live->parts.has_ended)
		return;
	// The recorder takes SIGUSR1 that is for it alone as a pause.
	showing->sent_signal = lets_run					  ? 0
			       : live->recording->command && event.signal ? event.signal
									  : SIGINT;
	if (lets_run)
		kill(live->recorder, SIGUSR1);
	else
		signal_all(live, showing->sent_signal);
}

/* Whether the screen has to be drawn anew. */
static bool take_key(struct showing *showing, int key)
{
	const struct live_screen *live = showing->live;
	bool was_frozen = showing->is_frozen;
	if (key == 'z' && was_frozen)
		browser_drop_ranges(showing->browser);
	showing->is_frozen = (key == 'z') ^ was_frozen || browser_has_range(showing->browser);
	if (key == 'w') {
		AUTO(error_free) struct error *err = live_parts_save(&live->parts, showing->name);
		if (err)
			log_at(LOG_NOTICE, "%s", err->message);
	}
	return key == 'w' || showing->is_frozen != was_frozen;
}

static struct error *show(struct showing *showing)
{
	struct live_screen *live = showing->live;
	bool has_program = live->recording->command;
	AUTO(browser_free) struct browser *browser = NULL;
	struct browser_options options = {.filter = &live->filter,
					  .may_use_colour = terminal_style(stdout).has_colour,
					  .more_keys = "z freeze  w save  ",
					  .more_help = has_program ? launched_help : LIVE_HELP,
					  .write_output = has_program ? write_output : NULL,
					  .context = &live->output};
	TRY(browser_new(&options, &browser) ?: browser_open(browser, stdout));
	showing->browser = browser;
	uint64_t span_ns = 0;
	for (bool is_changed = true; !live->parts.has_ended || showing->is_frozen;) {
		struct pollfd watched[WATCHED_COUNT] = {
			[PARTS] = {.fd = live->parts.has_ended ? -1 : live->parts.socket_fd,
				   .events = POLLIN},
			[OUTPUT] = {.fd = live->output.our_fd, .events = POLLIN}};
		if (is_changed)
			set_title(showing, span_ns);
		struct browser_event event =
			browser_step(browser, watched, WATCHED_COUNT, is_changed);
		if (event.signal || event.key == 'q' || (event.key == 'l' && has_program)) {
			leave(showing, event);
			break;
		}
		bool was_frozen = showing->is_frozen;
		is_changed = take_key(showing, event.key) || watched[PARTS].revents;
		if (watched[OUTPUT].revents)
			held_output_take(&live->output);
		if (watched[PARTS].revents)
			TRY(live_parts_receive(&live->parts, !showing->is_frozen));
		if (!showing->is_frozen && (was_frozen || watched[PARTS].revents) &&
		    !live->parts.has_ended)
			TRY(refresh(showing, &span_ns));
	}
	return NULL;
}

/* With the terminal as it was, we only stand between it and the program. */
static struct error *relay_until(struct live_screen *live, const bool *is_done, bool passes_keys)
{
	while (!*is_done && !live->parts.has_ended) {
		struct pollfd watched[WATCHED_COUNT] = {
			[KEYBOARD] = {.fd = passes_keys ? STDIN_FILENO : -1, .events = POLLIN},
			[PARTS] = {.fd = live->parts.socket_fd, .events = POLLIN},
			[OUTPUT] = {.fd = live->output.our_fd, .events = POLLIN}};
		int signal = ending_signals_wait(watched, WATCHED_COUNT);
		if (signal == SIGTSTP)
			ending_signals_suspend();
		else if (signal)
			signal_all(live, signal);
		if (watched[KEYBOARD].revents) {
			char line[4096] = "\004"; // what ends the input
			ssize_t size = read(STDIN_FILENO, line, sizeof(line));
			passes_keys =
				write(live->output.our_fd, line, MAX(size, 1)) > 0 && size > 0;
		}
		if (watched[OUTPUT].revents)
			held_output_take(&live->output);
		if (watched[PARTS].revents)
			TRY(live_parts_receive(&live->parts, false));
	}
	return NULL;
}

static struct error *write_last_seconds(struct showing *showing)
{
	AUTO(loaded_free) struct loaded *loaded = NULL;
	showing->loading.filter.keeps_idle_threads = false;
	TRY(load(showing, &loaded));
	struct view view = *loaded_view(loaded);
	view.title = "the last seconds";
	struct report_options options = {
		.threshold = 0.005, .limit = CLOSING_ROWS, .style = terminal_style(stderr)};
	return report_write(&view, &options, stderr, stderr);
}

static void tell_of_end(const struct showing *showing, int status)
{
	const struct record_options *options = showing->live->recording;
	if (WIFSIGNALED(status))
		log_at(LOG_NOTICE, "%s was killed by signal %d", showing->name, WTERMSIG(status));
	else if (options->command)
		log_at(LOG_NOTICE, "%s has ended, with status %d",
		       text_base_name(options->command[0]), WEXITSTATUS(status));
	else if (options->pids.count && !WEXITSTATUS(status))
		log_at(LOG_NOTICE, "%s (%u) has ended", showing->name, options->pids.items[0]);
}

struct error *live_screen_run(struct live_screen *live, struct invocation *invocation)
{
	struct showing showing = {
		.live = live,
		.loading = {.filter = overlay_base_filter(&live->filter), .is_named = true}};
	name_subject(&showing);
	umask(umask(0) | permission_umask(live->recording));
	ending_signals_catch(live->recording->command ? live->recorder : 0);
	AUTO(error_free) struct error *err = relay_until(live, &live->parts.has_begun, false);
	if (!err && live->parts.has_begun)
		err = show(&showing);
	bool has_program = live->recording->command;
	if (err)
		leave(&showing, (struct browser_event){.key = has_program ? 'l' : 'q'});
	held_output_release(&live->output);
	if (has_program && showing.sent_signal &&
	    !poll(&(struct pollfd){.fd = live->parts.socket_fd, .events = POLLRDHUP}, 1,
		  QUIET_WAIT_MS))
		log_at(LOG_NOTICE, "waiting for %s to end; Ctrl-\\ sends it SIGQUIT", showing.name);
	error_keep_first(&err, relay_until(live, &live->parts.has_ended,
					   has_program && isatty(STDIN_FILENO)));
	int status = 0;
	waitpid(live->recorder, &status, 0);
	held_output_finish(&live->output);
	TRY(TAKE(err));
	if (!showing.has_left && live->parts.paths.count) {
		TRY(write_last_seconds(&showing));
		tell_of_end(&showing, status);
	}
	bool has_obeyed = WIFSIGNALED(status) && WTERMSIG(status) == showing.sent_signal;
	invocation->exit_status = WIFSIGNALED(status) ? 0 : WEXITSTATUS(status);
	invocation->fatal_signal = WIFSIGNALED(status) && !has_obeyed ? WTERMSIG(status)
				   : has_obeyed || !has_program	      ? showing.own_signal
								      : 0;
	return NULL;
}
