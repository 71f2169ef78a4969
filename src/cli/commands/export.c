#include <errno.h>

#include "base/progress.h"
#include "cli/terminal.h"
#include "cli/view_options.h"
#include "formats/folded.h"

#define UNSET (-1U)

static const char *const format_names[] = {"folded", NULL};
static struct error *(*const writers[])(const struct view *view, FILE *stream) = {folded_write};

struct export_settings {
	unsigned format;
	const char *output;
	struct view_settings view;
};

static const struct option_spec options[] = {
	{"format", 'f', OPTION_CHOICE, offsetof(struct export_settings, format),
	 .choices = format_names, .help = "the format to write"},
	{"output", 'o', OPTION_TEXT, offsetof(struct export_settings, output), "FILE",
	 "where to write it (standard output)"},
	{0},
};

static struct error *write_file(const struct export_settings *settings, const struct view *view)
{
	FILE *stream = fopen(settings->output, "we");
	if (!stream)
		return error_system(errno, "%s", settings->output);
	struct error *err = writers[settings->format](view, stream);
	bool failed = ferror(stream);
	if ((fclose(stream) != 0 || failed) && !err)
		err = error_system(errno, "writing %s", settings->output);
	return err;
}

static struct error *run(struct invocation *invocation)
{
	const struct export_settings *settings = invocation->settings;
	if (settings->format == UNSET)
		return error_new(ERROR_USAGE, "name a format with -f");
	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	AUTO(loaded_free) struct loaded *loaded = NULL;
	TRY(view_load(&settings->view, invocation->operands, invocation->operand_count, false,
		      &loaded));
	if (settings->output)
		return write_file(settings, loaded_view(loaded));
	progress_post_writing();
	return writers[settings->format](loaded_view(loaded), stdout);
}

const struct command command_export = {
	.name = "export",
	.summary = "Write a profile in another tool's format",
	.usage = "-f FORMAT [OPTION...] [PROFILE...]",
	.details = "Example:\n  sonde export -f folded | flamegraph.pl > flames.svg\n",
	.groups = (const struct option_group[]){{"Export", options, 0},
						VIEW_OPTION_GROUPS(struct export_settings, view),
						{0}},
	.settings_size = sizeof(struct export_settings),
	.defaults = &(const struct export_settings){.format = UNSET},
	.run = run,
};
