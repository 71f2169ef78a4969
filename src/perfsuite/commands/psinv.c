#include <gnu/libc-version.h>

#include "base/text/text.h"
#include "perfsuite/commands/front.h"
#include "perfsuite/text.h"

struct settings {
	bool shows_software, shows_presets;
};

static const struct option_spec option_specs[] = {
	{"extended", 'x', OPTION_FLAG, offsetof(struct settings, shows_software),
	 .help = "also the versions of the software"},
	{"papi", 'p', OPTION_FLAG, offsetof(struct settings, shows_presets),
	 .help = "also the PAPI presets, and which count here"},
	{0},
};

static void print_software(void)
{
	ps_text_title(stdout, "Software Information");
	ps_text_field(stdout, "PerfSuite", "replaced by " PS_GENERATOR);
	ps_text_field(stdout, "Counters", "perf_event, with PAPI's names; PAPI is not used");
	ps_text_number(stdout, "C library", "glibc %s", gnu_get_libc_version());
	ps_text_field(stdout, "Compiler", __VERSION__);
	ps_text_field(stdout, "More", "sonde info");
}

static struct error *print_preset(const char *name)
{
	SCOPED(event_list_fini) struct event_list list = {0};
	AUTO(counters_free) struct counters *counters = NULL;
	TRY(event_list_add(&list, name, EVENT_DOMAIN_USER));
	TRY(counters_open(&list, COUNT_THIS_THREAD, 0, &counters));
	const char *reason = counters_unavailable(counters, 0);
	printf("%-14s %s%s%s\n", name, event_description(name), reason ? "; unavailable: " : "",
	       reason ?: "");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	front_apply_debug_level();
	if (invocation->operand_count)
		return error_new(ERROR_USAGE, "unexpected '%s'", invocation->operands[0]);
	SCOPED(machine_fini) struct machine machine = {0};
	TRY(machine_describe(&machine));
	puts("System Information");
	ps_text_rule(stdout, '=');
	ps_text_field(stdout, "Node Name", machine.host);
	ps_text_field(stdout, "OS Name", "Linux");
	ps_text_field(stdout, "OS Release", machine.kernel);
	ps_text_field(stdout, "OS Machine", machine.arch);
	ps_write_machine_text(&machine, stdout);
	if (settings->shows_software)
		print_software();
	if (!settings->shows_presets)
		return NULL;
	ps_text_title(stdout, "PAPI Preset Events");
	for (size_t i = 0; event_known_name(i); i++)
		if (text_starts_with(event_known_name(i), "PAPI_"))
			TRY(print_preset(event_known_name(i)));
	return NULL;
}

static const struct command command = {
	.name = "psinv",
	.summary = "Describe this machine, as PerfSuite's psinv did",
	.usage = "[OPTION...]",
	.groups = (const struct option_group[]){{"Options", option_specs, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.is_program = true,
	.run = run,
};

int main(int argc, char **argv)
{
	return front_main(&command, NULL, argc, argv);
}
