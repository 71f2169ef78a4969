#include <limits.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text/text.h"
#include "cli/framework/console.h"
#include "cli/framework/result_file.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "cli/web_browser.h"
#include "report/html/page.h"

enum { SOURCE_LINE_SIZE = 72 };

struct page_settings {
	text_list bases;
	const char *output;
	bool no_source;
	struct view_settings view;
};

#define FIELD(name) offsetof(struct page_settings, name)

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE.html",
	 .help = "write the page there, and do not open it"},
	{"base", 0, OPTION_LIST, FIELD(bases), "PROFILE",
	 .help = "show what has changed since this run"},
	{"no-source", 0, OPTION_FLAG, FIELD(no_source), .help = "put no source code in the page"},
	{0},
};

static struct error *add_run(struct html_page *page, const struct view_settings *view,
			     char *const *operands, size_t count, bool has_timeline)
{
	if (!vec_push(&page->runs, NULL))
		return error_no_memory();
	return view_load(view, operands, count, has_timeline, vec_last(&page->runs));
}

static struct error *load_runs(const struct invocation *invocation,
			       const struct view_settings *view, struct html_page *page)
{
	const struct page_settings *settings = invocation->settings;
	vec_each(base, &settings->bases)
		TRY(add_run(page, view, (char *const *)base, 1, false));
	page->base_runs = page->runs.count;
	if (!page->base_runs || !invocation->operand_count)
		return add_run(page, view, invocation->operands, invocation->operand_count,
			       !page->base_runs);
	for (int i = 0; i < invocation->operand_count; i++)
		TRY(add_run(page, view, &invocation->operands[i], 1, false));
	return NULL;
}

/* "runs/sim.sonde" and the folder "sim/" both give "sim.sonde.html". */
static char *default_path(const struct invocation *invocation, const struct html_page *page)
{
	const char *name = invocation->operands[0] ?: loaded_view(*vec_last(&page->runs))->title;
	char real[PATH_MAX];
	name = text_base_name(realpath(name, real) ?: "profile");
	return text_format("%s%s%s.html", name, text_ends_with(name, ".sonde") ? "" : ".sonde",
			   page->base_runs ? ".diff" : "");
}

/* The folder may have come from a stranger, with a link or a FIFO where the page would go. */
static struct error *check_default_path(const char *path)
{
	struct stat status;
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_new(ERROR_OTHER, "%s is not a plain file; remove it, or use -o", path);
	return NULL;
}

static struct error *write_page(void *page, FILE *stream)
{
	return html_page_write(page, stream);
}

/* Whoever mails the page should know what goes with it. A folder is named once. */
static void name_sources(const struct html_page *page)
{
	char *const *paths = page->source_paths.items;
	uint32_t count = page->source_paths.count;
	if (count)
		log_at(LOG_NOTICE,
		       "the page holds parts of %u source file%s (--no-source omits them):", count,
		       plural(count));
	for (uint32_t at = 0; at < count;) {
		const char *first = paths[at++];
		size_t folder = text_base_name(first) - first;
		char line[PATH_MAX + SOURCE_LINE_SIZE + 8] = "  "; // they are from realpath()
		char *end = stpcpy(line + strlen(line), first);
		for (; at < count && end - line < SOURCE_LINE_SIZE &&
		       strncmp(paths[at], first, folder) == 0 && !strchr(paths[at] + folder, '/');
		     at++)
			end = stpcpy(stpcpy(end, ", "), paths[at] + folder);
		console_message(line);
	}
}

static struct error *run(struct invocation *invocation)
{
	const struct page_settings *settings = invocation->settings;
	TRY(result_file_check(settings->output));
	struct view_settings view = settings->view;
	view.filter.may_match_nothing = settings->bases.count; // a function may be new, or gone
	view.filter.folds_unnamed = true;
	view.wants_loops = !settings->bases.count;
	SCOPED(html_page_fini) struct html_page page = {.has_source = !settings->no_source};
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	TRY(load_runs(invocation, &view, &page));

	AUTO(free)
	char *path = settings->output ? strdup(settings->output) : default_path(invocation, &page);
	if (!path)
		return error_no_memory();
	if (!settings->output)
		TRY(check_default_path(path));
	TRY(result_file_write(path, write_page, &page));
	terminal_progress_end(&progress);
	name_sources(&page);
	AUTO(error_free) struct error *unopened = settings->output ? NULL : web_browser_open(path);
	if (unopened)
		log_at(LOG_NOTICE, "wrote %s; open it in any browser (%s)", path,
		       unopened->message);
	else if (!result_file_is_stdout(path))
		log_at(LOG_NOTICE, "wrote %s", path);
	return NULL;
}

const struct command command_view = {
	.name = "view",
	.summary = "Explore a profile in the browser",
	.usage = "[OPTION...] [PROFILE...]",
	.details = "The page is one file, which works offline and can be mailed. Without -o it is\n"
		   "NAME.sonde.html in this folder, and opens in the browser if there is one.\n"
		   "With --base, each profile or folder is one run, as for 'sonde diff'.\n\n"
		   "Examples:\n"
		   "  sonde view\n"
		   "  sonde view --no-source -o to-share.html\n"
		   "  sonde view --base old.sonde new.sonde\n",
	.groups = (const struct option_group[]){{"Page", options, 0},
						VIEW_OPTION_GROUPS(struct page_settings, view),
						{0}},
	.settings_size = sizeof(struct page_settings),
	.run = run,
};
