#include "perfsuite/commands/psrun.h"

#include "base/text/text.h"
#include "perfsuite/commands/front.h"

struct settings {
	struct ps_settings common;
	struct ps_scope scope;
	bool passes_status;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec option_specs[] = {
	{"config", 'c', OPTION_TEXT, FIELD(common.config), "FILE",
	 .help = "what to count or profile (PS_HWPC_CONFIG)"},
	{"stock", 'C', OPTION_FLAG, FIELD(common.is_stock_config),
	 .help = "-c names a stock configuration"},
	{"domain", 'd', OPTION_TEXT, FIELD(common.domain), "user|kernel|all",
	 .help = "where to measure (PS_HWPC_DOMAIN)"},
	{"fork", 'f', OPTION_FLAG, FIELD(scope.children),
	 .help = "a file for each child process too"},
	{"pthreads", 'p', OPTION_FLAG, FIELD(scope.per_thread), .help = "a file for each thread"},
	{"output", 'o', OPTION_TEXT, FIELD(common.prefix), "PREFIX",
	 .help = "how the files' names begin (the command's name)"},
	{"threshold", 't', OPTION_INTEGER, FIELD(common.threshold), "N",
	 "events, or a timer's microseconds, per sample", .least = 1, .most = 1e12},
	{"format", 'F', OPTION_TEXT, FIELD(common.format), "xml|text",
	 .help = "of the files (PS_HWPC_FORMAT)"},
	{"annotate", 'a', OPTION_TEXT, FIELD(common.annotation), "TEXT",
	 .help = "a remark for the files (PS_HWPC_ANNOTATION)"},
	{"exit-status", 'X', OPTION_FLAG, FIELD(passes_status),
	 .help = "exit as the command did (PSRUN_EXITSTATUS)"},
	{0},
};

static const char use_stat[] = "'sonde stat -- COMMAND' gives CPU time, peak memory and faults";

static const struct refusal refusals[] = {
	{"--resource", use_stat},
	{"--resourceonly", use_stat},
	{"-r", use_stat},
	{"-S",
	 "leave it out: like 'sonde record', psrun writes its files whichever signal ends the command"},
	{"--md5",
	 "leave it out: as with 'sonde record', the .sonde file holds every module's build id"},
	{0},
};

static void psrun_fini(struct psrun *psrun)
{
	if (psrun->companion && !psrun->has_started)
		unlink(psrun->companion);
	free(psrun->companion);
	ps_config_fini(&psrun->config);
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	front_apply_debug_level();
	if (!invocation->operand_count)
		return error_new(ERROR_USAGE, "no command to run, as in 'psrun ./program'");
	SCOPED(psrun_fini)
	struct psrun psrun = {.command = invocation->operands,
			      .settings = settings->common,
			      .scope = settings->scope};
	TRY(ps_settings_complete(&psrun.settings));
	TRY(ps_config_load(&psrun.settings, &psrun.config));
	TRY(psrun_begin_files(&psrun));
	struct error *err = psrun.config.is_profile ? psrun_profile(&psrun) : psrun_count(&psrun);
	bool passes_status =
		settings->passes_status || !text_equal(getenv("PSRUN_EXITSTATUS") ?: "0", "0");
	if (!psrun.has_started || (passes_status && !err))
		invocation->exit_status = psrun.ending.status;
	// Whatever is done with the status, Ctrl-C must end a script's loop.
	if (psrun.ending.signal == SIGINT)
		invocation->fatal_signal = SIGINT;
	return err;
}

static const struct command command = {
	.name = "psrun",
	.summary = "Count events in a command, or profile it, as PerfSuite's psrun did",
	.usage = "[OPTION...] COMMAND [ARGUMENT...]",
	.details =
		"It writes PREFIX.PID.HOST.xml (with -p, PREFIX.THREAD.PID.HOST.xml) and beside\n"
		"it a .sonde file. The stock configurations default.xml and null.xml count;\n"
		"itimer.xml, profil.xml, task_clock.xml and papi_profile_cycles.xml profile.\n\n"
		"Examples:\n"
		"  psrun ./solver\n"
		"  psrun -c itimer.xml ./solver && psprocess solver.*.xml\n",
	.manual = "Files:\n"
		  "psenv.sh, beside psrun, is for a shell to source. It sets the paths for these\n"
		  "programs, and for building and running with libpshwpc.\n",
	.groups = (const struct option_group[]){{"Options", option_specs, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.runs_program = true,
	.is_program = true,
	.run = run,
};

int main(int argc, char **argv)
{
	return front_main(&command, refusals, argc, argv);
}
