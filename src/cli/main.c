#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"

#define COMMAND(name) extern const struct command command_##name;
#include "commands.inc"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.inc"
#undef COMMAND
	NULL,
};

static void print_overview(FILE *stream)
{
	fputs("Usage: sonde COMMAND [OPTION...]\n"
	      "A sampling profiler and symbolizer.\n\nCommands:\n",
	      stream);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
	fputs("\nTo begin:\n"
	      "  sonde record -- ./program arguments\n"
	      "  sonde report --by line\n\n"
	      "'sonde COMMAND --help' describes a command.\n",
	      stream);
}

static int run(const char *name, int argc, char **argv)
{
	for (const struct command *const *command = commands; *command; command++)
		if (text_equal((*command)->name, name))
			return command_main(*command, argc, argv);
	AUTO(error_free)
	struct error *err =
		error_new(ERROR_USAGE, "unknown command '%s'; see 'sonde --help'", name);
	console_message(err->message);
	return EXIT_STATUS_USAGE;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_STATUS_USAGE;
	}
	const char *word = argv[1];
	if (text_equal(word, "help") && argc > 2)
		return run(argv[2], 2, (char *[]){argv[2], "--help", NULL});
	if (text_equal(word, "help") || text_equal(word, "--help") || text_equal(word, "-h"))
		print_overview(stdout);
	else if (text_equal(word, "--version") || text_equal(word, "-V"))
		puts("sonde " SONDE_VERSION);
	else
		return run(word, argc - 1, argv + 1);
	return 0;
}
