#include "cli/framework/command.h"

extern const struct command command_record, command_top, command_dump, command_browse,
	command_summary, command_report, command_annotate, command_view, command_diff,
	command_export, command_merge, command_stat, command_info, command_symbolize,
	command_symbols;

static const struct command sonde = {
	.name = "sonde",
	.summary = "A sampling profiler and symbolizer",
	.usage = "COMMAND [OPTION...]",
	.details = "'sonde COMMAND --help' describes a command.\n\n"
		   "Examples:\n"
		   "  sonde record -- ./program arguments\n"
		   "  sonde summary\n"
		   "  sonde report --by line\n"
		   "  sonde view\n",
	.manual = "Exit status:\n"
		  "0 for success, 1 for a failure, 2 for wrong usage, and 3 for a regression that\n"
		  "'sonde diff --fail-above' found. record and stat exit as their command did, or\n"
		  "with 125 for a failure of Sonde's own.\n\n"
		  "Environment:\n"
		  "  DEBUGINFOD_URLS   servers to ask for debug files\n"
		  "  SONDE_CACHE_MB    the size of the index cache (2048)\n"
		  "  SONDE_NO_CACHE    1: neither read nor write that cache\n"
		  "  SONDE_DEBUG       1, 2 or 3: as -v, -vv or -vvv\n"
		  "  NO_COLOR          reports use no colour\n"
		  "  BROWSER           what 'sonde view' opens its page with\n\n"
		  "Files:\n"
		  "  ~/.cache/sonde/index      the index cache, or under XDG_CACHE_HOME\n"
		  "  ~/.config/sonde/symbols   what 'sonde symbols add' saved\n"
		  "  ~/.config/sonde/metrics   your own metrics; both under XDG_CONFIG_HOME\n\n"
		  "The whole manual is in share/doc/sonde of the installation.\n",
	.commands = (const struct command *const[]){&command_record, &command_top, &command_dump,
						    &command_summary, &command_report,
						    &command_annotate, &command_browse,
						    &command_view, &command_diff, &command_export,
						    &command_merge, &command_stat, &command_info,
						    &command_symbolize, &command_symbols, NULL},
	.is_program = true,
};

int main(int argc, char **argv)
{
	return command_main(&sonde, argc, argv);
}
