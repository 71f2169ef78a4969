#include <malloc.h>

#include "analysis/filter/overlay.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "events/count_rows.h"
#include "os/ending_signals.h"
#include "report/terminal/browser.h"
#include "report/terminal/screen.h"

struct browse_settings {
	struct view_settings view;
};

static struct error *load(const struct invocation *invocation, const struct view_settings *view,
			  struct loaded **out)
{
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	TRY(view_load(view, invocation->operands, invocation->operand_count, true, out));
	if (profile_is_counts(loaded_view(*out)->profile))
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds counts and no samples; see 'sonde report'",
				 loaded_view(*out)->title);
	return NULL;
}

/* Each filter needs the same large arrays again, and fresh pages would be half of its cost. */
static void keep_freed_memory(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
}

static struct error *run(struct invocation *invocation)
{
	struct view_settings view = ((const struct browse_settings *)invocation->settings)->view;
	struct filter filter = view.filter;
	filter.folds_unnamed = true;
	view.filter = overlay_base_filter(&filter);
	view.wants_loops = view.trusts_summary = true;
	TRY(narrowing_check(&filter));
	TRY(screen_check(stdout));
	AUTO(browser_free) struct browser *browser = NULL;
	TRY(browser_new(
		&(struct browser_options){.filter = &filter,
					  .may_use_colour = terminal_style(stdout).has_colour},
		&browser));
	keep_freed_memory();
	AUTO(loaded_free) struct loaded *loaded = NULL;
	TRY(load(invocation, &view, &loaded));
	ending_signals_catch(0);
	TRY(browser_show(browser, TAKE(loaded)));
	TRY(browser_open(browser, stdout));
	struct browser_event event = {0};
	for (bool is_first = true; event.key != 'q' && !event.signal; is_first = false)
		event = browser_step(browser, &(struct pollfd){0}, 1, is_first);
	invocation->fatal_signal = event.signal;
	return NULL;
}

const struct command command_browse = {
	.name = "browse",
	.summary = "Explore a profile in the terminal",
	.usage = "[OPTION...] [PROFILE...]",
	.details =
		"Shows the summary, functions, call trees, callers, source, a flame graph and a\n"
		"timeline. The last line names the main keys, and ? lists them all.\n\n"
		"Examples:\n"
		"  sonde browse\n"
		"  sonde browse --last 10m night/\n",
	.groups = (const struct option_group[]){VIEW_OPTION_GROUPS(struct browse_settings, view),
						{0}},
	.settings_size = sizeof(struct browse_settings),
	.run = run,
};
