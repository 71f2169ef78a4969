#include "base/text/escape.h"
#include "cli/framework/command.h"
#include "cli/framework/terminal.h"
#include "cli/options/view_options.h"
#include "report/summary/json.h"
#include "report/summary/text.h"

enum summary_format { SUMMARY_TEXT, SUMMARY_JSON };

struct summary_settings {
	enum summary_format format;
	bool all;
	struct view_settings view;
};

#define FIELD(name) offsetof(struct summary_settings, name)

static const struct option_spec options[] = {
	{"format", 'f', OPTION_CHOICE, FIELD(format),
	 .choices = (const char *const[]){"text", "json", NULL},
	 .help = "for people (text) or for programs"},
	{"all", 0, OPTION_FLAG, FIELD(all), .help = "every finding, OpenMP region and MPI call"},
	{0},
};

static struct error *check_view(const struct view *view)
{
	if (view->profile->totals.count && view_is_timed(view))
		return NULL;
	if (view->profile->counts.count && !view->profile->totals.count)
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds counts and no samples; see 'sonde report'", view->title);
	return view_is_timed(view)
		       ? NULL
		       : error_new(
				 ERROR_UNSUPPORTED,
				 "a summary is of time, and not of %s; record with the default event",
				 view_event_name(view));
}

static struct error *write_json(const struct summary *summary, const char *operands)
{
	struct json json = {.stream = stdout};
	json_begin_object(&json, NULL);
	json_unsigned(&json, "schema", 1);
	TRY(summary_write_json(summary, operands, &json));
	json_end_object(&json);
	json_finish(&json);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	enum { MOST_OPERANDS = 4 }; // in a command that we suggest
	const struct summary_settings *settings = invocation->settings;
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	AUTO(loaded_free) struct loaded *loaded = NULL;
	struct view_settings view = settings->view;
	view.sums_threads = view.wants_loops = true;
	TRY(view_load(&view, invocation->operands, invocation->operand_count, false, &loaded));
	TRY(check_view(loaded_view(loaded)));
	SCOPED(summary_fini) struct summary summary = {0};
	TRY(summary_init(&summary, loaded_view(loaded)));
	terminal_progress_end(&progress);

	SCOPED(buffer_fini) struct buffer operands = {0};
	for (int i = 0; i < invocation->operand_count && invocation->operand_count <= MOST_OPERANDS;
	     i++) {
		buffer_put_text(&operands, i ? " " : "");
		escape_shell_word(&operands, invocation->operands[i]);
	}
	buffer_put_text(&operands, invocation->operand_count > MOST_OPERANDS ? "PROFILE..." : "");
	if (!buffer_text(&operands))
		return error_no_memory();
	return settings->format == SUMMARY_JSON
		       ? write_json(&summary, buffer_text(&operands))
		       : summary_write_text(&summary, buffer_text(&operands), settings->all, stdout,
					    terminal_style(stdout));
}

const struct command command_summary = {
	.name = "summary",
	.summary = "Say what bounds the run, and what to do",
	.usage = "[OPTION...] [PROFILE...]",
	.details =
		"A finding gives the elapsed time at stake, the place, the evidence and advice.\n"
		"Waits for I/O and locks need a recording made with --wall.\n\n"
		"Examples:\n"
		"  sonde summary\n"
		"  sonde summary --all job/\n"
		"  sonde summary --waiting spin_until_ready\n",
	.groups = (const struct option_group[]){{"Summary", options, 0},
						VIEW_OPTION_GROUPS(struct summary_settings, view),
						{0}},
	.settings_size = sizeof(struct summary_settings),
	.run = run,
};
