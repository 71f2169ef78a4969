#include "cli/framework/command.h"
#include "cli/framework/terminal.h"
#include "report/machine/survey.h"

struct settings {
	enum { INFO_TEXT, INFO_JSON } format;
};

static const struct option_spec options[] = {
	{"format", 'f', OPTION_CHOICE, offsetof(struct settings, format),
	 .choices = (const char *const[]){"text", "json", NULL},
	 .help = "for people (text) or for programs"},
	{0},
};

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (invocation->operand_count)
		return error_new(ERROR_USAGE, "'%s' is not an option, and info takes nothing else",
				 invocation->operands[0]);
	SCOPED(machine_survey_fini) struct machine_survey survey = {0};
	TRY(machine_survey_init(&survey));
	if (settings->format == INFO_TEXT)
		return machine_survey_write_text(&survey, stdout, terminal_style(stdout));
	machine_survey_write_json(&survey, stdout);
	return NULL;
}

const struct command command_info = {
	.name = "info",
	.summary = "Describe this machine, and what can be measured on it",
	.usage = "[OPTION...]",
	.details =
		"Samplers and events are tried as this user. Each that does not work says why.\n",
	.groups = (const struct option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.run = run,
};
