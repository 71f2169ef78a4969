#include "report/dump.h"

#include "cli/framework/command.h"
#include "cli/framework/terminal.h"
#include "cli/options/pid_option.h"
#include "cli/options/symbol_options.h"

enum dump_format { DUMP_TEXT, DUMP_JSON };

struct dump_settings {
	enum dump_format format;
	text_list pids;
	bool native, full_names;
};

#define FIELD(name) offsetof(struct dump_settings, name)

static const struct option_spec options[] = {
	{"format", 'f', OPTION_CHOICE, FIELD(format),
	 .choices = (const char *const[]){"text", "json", NULL},
	 .help = "for people (text) or for programs"},
	{"pid", 'p', OPTION_LIST, FIELD(pids), "PID,...", .help = "the same as the operands"},
	{"native", 0, OPTION_FLAG, FIELD(native), .help = "show runtimes' own frames too"},
	{"full-names", 0, OPTION_FLAG, FIELD(full_names),
	 .help = "do not fit text to the terminal"},
	{0},
};

static struct error *run(struct invocation *invocation)
{
	const struct dump_settings *settings = invocation->settings;
	SCOPED(vec_fini) pid_list pids = {0};
	text_list operands = {.items = (const char **)invocation->operands,
			      .count = invocation->operand_count};
	TRY(pid_option_parse(&settings->pids, &pids) ?: pid_option_parse(&operands, &pids));
	if (!pids.count)
		return error_new(ERROR_USAGE, "name a process, as in 'sonde dump 4711'");
	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&(struct symbol_options){0}, NULL, 0, &sources));
	sources.settings.skips_loops = true;
	SCOPED(snapshot_fini) struct snapshot snapshot = {0};
	TRY(snapshot_take(&snapshot,
			  &(struct record_options){.pids = pids, .symbols = &sources.settings}));
	struct dump_options dump = {.is_json = settings->format == DUMP_JSON,
				    .native = settings->native,
				    .style = terminal_style(stdout)};
	if (settings->full_names)
		dump.style.width = 0;
	return dump_write(&snapshot, &dump, stdout);
}

const struct command command_dump = {
	.name = "dump",
	.summary = "Show what each thread of a process is doing now",
	.usage = "[OPTION...] PID...",
	.details = "Gives each thread's stack, what a blocked one waits for, and any deadlock.\n"
		   "Threads that do the same stand together. The process is not stopped.\n\n"
		   "Examples:\n"
		   "  sonde dump 4711\n"
		   "  sonde dump --format json $(pidof postgres)\n",
	.groups = (const struct option_group[]){{"Dump", options, 0}, {0}},
	.settings_size = sizeof(struct dump_settings),
	.run = run,
};
