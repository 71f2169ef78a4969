#include "cli/framework/terminal.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "base/text/text.h"

enum { DEFAULT_WIDTH = 160, LEAST_WIDTH = 40, FIRST_TICK_MS = 700, TICK_MS = 150 };

static bool is_capable_terminal(FILE *stream)
{
	return isatty(fileno(stream)) && !text_equal(getenv("TERM") ?: "", "dumb");
}

struct text_style terminal_style(FILE *stream)
{
	struct winsize size = {0};
	ioctl(fileno(stream), TIOCGWINSZ, &size);
	unsigned long width = size.ws_col ?: strtoul(getenv("COLUMNS") ?: "0", NULL, 10);
	if (!width)
		width = isatty(fileno(stream)) ? 80 : DEFAULT_WIDTH;
	return (struct text_style){MIN(MAX(width, LEAST_WIDTH), UINT16_MAX),
				   is_capable_terminal(stream) && !*(getenv("NO_COLOR") ?: "")};
}

/* There is one standard error, and so one of these. */
static struct {
	pthread_t thread;
	sem_t stop;
	bool is_running;
} ticker;

static bool wait_for_stop(uint64_t milliseconds)
{
	uint64_t due = clock_read(CLOCK_REALTIME) + milliseconds * NS_PER_MS;
	struct timespec until = {(time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND)};
	return sem_timedwait(&ticker.stop, &until) == 0;
}

static void *tick(void *unused)
{
	bool has_written = false;
	for (uint64_t pause = FIRST_TICK_MS; !wait_for_stop(pause); pause = TICK_MS) {
		int percent;
		const char *step = progress_latest(&percent) ?: "working";
		// The cursor goes back, so that any message overwrites the line.
		dprintf(STDERR_FILENO, percent < 0 ? "%s...\033[K\r" : "%s... %d%%\033[K\r", step,
			percent);
		has_written = true;
	}
	if (has_written)
		dprintf(STDERR_FILENO, "\033[K");
	return unused;
}

static void stop_ticker(void)
{
	if (!ticker.is_running)
		return;
	sem_post(&ticker.stop);
	pthread_join(ticker.thread, NULL);
	sem_destroy(&ticker.stop);
	ticker.is_running = false;
}

void terminal_progress_begin(struct terminal_progress *progress)
{
	if (ticker.is_running || !is_capable_terminal(stderr) || sem_init(&ticker.stop, 0, 0) != 0)
		return;
	progress->is_running = ticker.is_running =
		pthread_create(&ticker.thread, NULL, tick, NULL) == 0;
	// A pipe may lead to a pager, which takes the terminal over.
	struct stat status;
	if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
		progress_before_writing(stop_ticker);
}

void terminal_progress_end(struct terminal_progress *progress)
{
	if (progress->is_running)
		stop_ticker();
	progress->is_running = false;
}
