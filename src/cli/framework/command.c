#include "cli/framework/command.h"

#include <assert.h>

#include "base/text/suggest.h"
#include "base/text/text.h"
#include "cli/framework/console.h"
#include "cli/framework/help/help.h"
#include "os/own_process.h"

enum { MAX_GROUPS = 10, MAX_COMMANDS = 16 };

struct general_settings {
	unsigned verbosity;
	bool help, version;
	enum help_form form;
};

/* Every command's options, with its own settings behind them. */
struct settings {
	struct general_settings general;
	max_align_t own[];
};

#define FIELD(name) offsetof(struct general_settings, name)

static const struct option_spec help_options[] = {
	{"help", 'h', OPTION_FLAG, FIELD(help), .help = "show this help"},
	{0},
};

static const struct option_spec work_options[] = {
	{"verbose", 'v', OPTION_COUNTER, FIELD(verbosity),
	 .help = "show steps; -vv also files tried; -vvv each address"},
	{0},
};

static const struct option_spec program_options[] = {
	{"version", 'V', OPTION_FLAG, FIELD(version), .help = "show the version"},
	HELP_GENERATE_OPTION(FIELD(form)),
	{0},
};

/* A command with the general options among its groups. */
struct whole_command {
	struct command command;
	struct option_group groups[MAX_GROUPS];
};

static const struct command *make_whole(const struct command *command, struct whole_command *whole)
{
	*whole = (struct whole_command){.command = *command};
	struct option_group *group = whole->groups;
	for (const struct option_group *own = command->groups; own && own->options; own++) {
		assert(group < whole->groups + MAX_GROUPS - 4);
		*group++ = (struct option_group){own->title, own->options,
						 own->offset + offsetof(struct settings, own)};
	}
	*group++ = (struct option_group){.title = "General", .options = help_options};
	if (command->run)
		*group++ = (struct option_group){.title = NULL, .options = work_options};
	if (command->is_program)
		*group = (struct option_group){.title = NULL, .options = program_options};
	whole->command.groups = whole->groups;
	return &whole->command;
}

static void describe(const struct command *command, enum help_form form, FILE *stream)
{
	struct whole_command whole, parts[MAX_COMMANDS];
	const struct command *commands[MAX_COMMANDS + 1] = {0};
	make_whole(command, &whole);
	for (size_t i = 0; command->commands && command->commands[i]; i++) {
		assert(i < MAX_COMMANDS);
		commands[i] = make_whole(command->commands[i], &parts[i]);
		whole.command.commands = commands;
	}
	help_write(&whole.command, form, stream);
}

static struct error *find_command(const struct command *program, const char *name,
				  const struct command **out)
{
	struct suggestions nearest = {.wanted = name};
	for (const struct command *const *command = program->commands; (*out = *command);
	     command++) {
		if (text_equal((*command)->name, name))
			return NULL;
		suggestions_offer(&nearest, (*command)->name);
	}
	return suggestions_advise(&nearest, error_new(ERROR_USAGE, "unknown command '%s'", name));
}

/* What a program of commands does: "sonde report ...", "sonde help report" and the like. */
static struct error *dispatch(const struct command *program, const struct general_settings *general,
			      struct invocation *invocation)
{
	char **words = invocation->operands;
	bool says_help = *words && text_equal(*words, "help");
	const struct command *command = program;
	if (words[says_help])
		TRY(find_command(program, words[says_help], &command));
	if (says_help || general->help || general->form) {
		if (command != program && general->form > HELP_MAN)
			return error_new(ERROR_USAGE, "completions are for all commands at once");
		describe(command, general->form, stdout);
	} else if (command == program) {
		describe(program, HELP_TEXT, stderr);
		invocation->exit_status = EXIT_STATUS_USAGE;
	} else {
		invocation->exit_status = command_main(command, invocation->operand_count, words);
	}
	return NULL;
}

static struct error *act(const struct command *command, const struct general_settings *general,
			 struct invocation *invocation)
{
	if (general->version) {
		printf(command->commands ? "%s %s\n" : "%s (sonde %s)\n", command->name,
		       SONDE_VERSION);
	} else if (command->commands) {
		return dispatch(command, general, invocation);
	} else if (general->help || general->form) {
		describe(command, general->form, stdout);
	} else {
		console_start(general->verbosity);
		return command->run(invocation);
	}
	return NULL;
}

static struct error *parse_and_run(const struct command *command, int argc, char **argv,
				   struct invocation *invocation)
{
	AUTO(free)
	struct settings *settings = calloc(1, sizeof(*settings) + command->settings_size);
	if (!settings)
		return error_no_memory();
	if (command->defaults)
		memcpy(settings->own, command->defaults, command->settings_size);
	struct whole_command whole;
	make_whole(command, &whole);

	operand_list operands = {0};
	struct error *err = options_parse(whole.groups, command->runs_program || command->commands,
					  argc, argv, settings, &operands);
	*invocation = (struct invocation){.settings = settings->own,
					  .operands = operands.items,
					  .operand_count = (int)operands.count};
	if (!err)
		err = act(command, &settings->general, invocation);
	vec_fini(&operands);
	options_release(whole.groups, settings);
	return err;
}

int command_main(const struct command *command, int argc, char **argv)
{
	struct invocation invocation = {0};
	AUTO(error_free) struct error *err = parse_and_run(command, argc, argv, &invocation);
	// A command of the program's has had its say, about the output too.
	if (!err && !(command->commands && invocation.exit_status))
		err = console_flush_output();
	if (!err && invocation.fatal_signal)
		own_process_die_of(invocation.fatal_signal);
	if (!err)
		return invocation.exit_status;

	bool misused = err->code == ERROR_USAGE;
	if (misused)
		err = error_advise(err, "see '%s%s --help'", help_prefix(command, "sonde "),
				   command->name);
	console_message(err->message);
	if (invocation.exit_status)
		return invocation.exit_status;
	if (command->runs_program)
		return EXIT_STATUS_OWN_FAILURE;
	return misused ? EXIT_STATUS_USAGE : EXIT_STATUS_FAILURE;
}
