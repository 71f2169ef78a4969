#include "cli/options/subject_options.h"

#include "base/clock.h"
#include "cli/options/pid_option.h"
#include "cli/options/symbol_options.h"

// A prime, so that sampling does not fall into step with the program's own timers.
enum { DEFAULT_FREQUENCY = 997 };

#define FIELD(name) offsetof(struct subject_settings, name)

const struct option_spec subject_option_specs[] = {
	{"pid", 'p', OPTION_LIST, FIELD(pids), "PID,...",
	 .help = "attach to running processes and their children"},
	{"all", 'a', OPTION_FLAG, FIELD(all), .help = "the whole system; needs privileges"},
	{"cgroup", 0, OPTION_TEXT, FIELD(cgroup), "PATH",
	 .help = "all that runs in a service or container; likewise"},
	{"event", 'e', OPTION_LIST, FIELD(events), "EVENT,...",
	 .help = "what to sample, named as for stat (cpu-clock)"},
	{"frequency", 'F', OPTION_NUMBER, FIELD(frequency), "HZ",
	 "samples of each event per second of CPU time (997)", .least = 0.001},
	{"period", 'c', OPTION_INTEGER, FIELD(period), "PERIOD",
	 "events between samples; nanoseconds for a clock", .least = 1, .most = 1e15},
	{"wall", 0, OPTION_FLAG, FIELD(wall),
	 .help = "also record the time asleep, and waiting for a CPU"},
	{"sampler", 0, OPTION_CHOICE, FIELD(sampler), .choices = sampler_names,
	 .help = "how to get stacks; only stop traces the program (auto)"},
	{0},
};

static struct error *check_subject(const struct record_options *options, bool is_all,
				   const char *command_name)
{
	if (!options->command && !options->pids.count && !options->is_whole_system)
		return error_new(
			ERROR_USAGE,
			"nothing to record; give a command, as in 'sonde %s -- ./program', or -p PID",
			command_name);
	if (options->command && options->pids.count)
		return error_new(ERROR_USAGE,
				 "give a command or -p, not both; --duration limits -p");
	if (is_all + !!options->cgroup + !!options->pids.count > 1)
		return error_new(ERROR_USAGE, "give only one of -p, --all and --cgroup");
	if (options->is_whole_system && (options->wall || options->sampler == SAMPLER_STOP))
		return error_new(
			ERROR_USAGE,
			"--wall and --sampler stop follow each thread, so they need a command "
			"or -p, and not --all or --cgroup");
	return NULL;
}

struct error *record_plan_init(struct record_plan *plan, const struct subject_settings *settings,
			       const struct invocation *invocation, const char *command_name)
{
	double period_ns = NS_PER_SECOND / (settings->frequency ?: DEFAULT_FREQUENCY);
	plan->options = (struct record_options){
		.command = invocation->operand_count ? invocation->operands : NULL,
		.is_whole_system = settings->all || settings->cgroup,
		.cgroup = settings->cgroup,
		.sampler = settings->sampler,
		.period_ns = settings->period ?: MAX((uint64_t)period_ns, 1),
		.event_period = settings->period,
		.wall = settings->wall,
	};
	TRY(pid_option_parse(&settings->pids, &plan->options.pids));
	TRY(check_subject(&plan->options, settings->all, command_name));
	if (settings->frequency && settings->period)
		return error_new(ERROR_USAGE, "-F and -c both set the rate, so give only one");
	return NULL;
}

struct error *record_plan_load(struct record_plan *plan, const struct subject_settings *settings)
{
	vec_each(list, &settings->events)
		TRY(event_list_parse(&plan->events, *list, EVENT_DOMAIN_PERMITTED));
	plan->options.events = settings->events.count ? &plan->events : NULL;
	TRY(symbol_options_load(&(struct symbol_options){0}, NULL, 0, &plan->sources));
	// Every report applies these two afresh, so that removing one takes effect.
	plan->sources.settings.maps = NULL;
	plan->sources.settings.path_rules = NULL;
	plan->options.symbols = &plan->sources.settings;
	return NULL;
}

void record_plan_fini(struct record_plan *plan)
{
	vec_fini(&plan->options.pids);
	event_list_fini(&plan->events);
	symbol_sources_fini(&plan->sources);
}
