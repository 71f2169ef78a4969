#include "cli/command.h"

#include <assert.h>

#include "cli/console.h"

enum { MAX_GROUPS = 8 };

struct common_settings {
	unsigned verbosity;
	bool help;
};

/* Every command's options, with its own settings behind them. */
struct settings {
	struct common_settings common;
	max_align_t own[];
};

static const struct option_spec common_options[] = {
	{"verbose", 'v', OPTION_COUNTER, offsetof(struct common_settings, verbosity),
	 .help = "show steps; -vv also files tried; -vvv each address"},
	{"help", 'h', OPTION_FLAG, offsetof(struct common_settings, help),
	 .help = "show this help"},
	{0},
};

static void gather_groups(const struct command *command, struct option_group *groups)
{
	size_t count = 0;
	for (const struct option_group *own = command->groups; own && own->options; own++) {
		assert(count < MAX_GROUPS - 2);
		groups[count] = *own;
		groups[count++].offset += offsetof(struct settings, own);
	}
	groups[count] = (struct option_group){"General", common_options, 0};
}

static void print_help(const struct command *command, const struct option_group *groups)
{
	printf("Usage: %s%s %s\n%s\n", command->is_program ? "" : "sonde ", command->name,
	       command->usage, command->summary);
	options_write_help(groups, stdout);
	if (command->details)
		printf("\n%s", command->details);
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
	struct option_group groups[MAX_GROUPS] = {0};
	gather_groups(command, groups);

	int first = 0;
	struct error *err =
		options_parse(groups, command->runs_program, argc, argv, settings, &first);
	if (!err && settings->common.help) {
		print_help(command, groups);
	} else if (!err) {
		console_start(settings->common.verbosity);
		*invocation = (struct invocation){settings->own, argv + first, argc - first, 0};
		err = command->run(invocation);
	}
	options_release(groups, settings);
	return err;
}

int command_main(const struct command *command, int argc, char **argv)
{
	struct invocation invocation = {0};
	AUTO(error_free) struct error *err = parse_and_run(command, argc, argv, &invocation);
	if (!err)
		err = console_flush_output();
	if (!err)
		return invocation.exit_status;

	bool misused = err->code == ERROR_USAGE;
	if (misused)
		err = error_advise(err, "see '%s%s --help'", command->is_program ? "" : "sonde ",
				   command->name);
	console_message(err->message);
	if (invocation.exit_status)
		return invocation.exit_status;
	if (command->runs_program)
		return EXIT_STATUS_OWN_FAILURE;
	return misused ? EXIT_STATUS_USAGE : EXIT_STATUS_FAILURE;
}
