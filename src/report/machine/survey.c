#include "report/machine/survey.h"

#include "arch/capstone.h"
#include "binary/debuginfod.h"
#include "events/counters.h"
#include "events/metrics.h"
#include "events/native_events.h"
#include "events/perf_open.h"
#include "perfsuite/xml/tree.h"
#include "report/terminal/screen.h"
#include "sampling/permissions.h"

static bool keep(struct machine_survey *survey, const char **text)
{
	return !*text || (*text = arena_strdup(&survey->text, *text));
}

static struct error *add(struct machine_survey *survey, ability_list *list, struct ability ability)
{
	bool added = keep(survey, &ability.name) && keep(survey, &ability.description) &&
		     keep(survey, &ability.detail) && keep(survey, &ability.unavailable) &&
		     vec_push(list, ability);
	return added ? NULL : error_no_memory();
}

static struct error *list_parts(struct machine_survey *survey)
{
	const struct ability parts[] = {
		{.name = "libpfm4",
		 .description = "native event names",
		 .unavailable = native_events_missing()},
		{.name = "libdebuginfod",
		 .description = "debug data from servers",
		 .unavailable = debuginfod_missing()},
		{.name = "capstone",
		 .description = "disassembly, and unwinding without tables",
		 .unavailable = capstone_missing()},
		{.name = "expat",
		 .description = "PerfSuite's XML",
		 .unavailable = xml_parser_missing()},
		{.name = "ncursesw",
		 .description = "browse and top",
		 .unavailable = screen_missing()},
	};
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		TRY(add(survey, &survey->parts, parts[i]));
	return NULL;
}

/* Takes the error over. */
static struct error *add_sampler(struct machine_survey *survey, const char *name,
				 const char *description, struct error *why_not)
{
	AUTO(error_free) struct error *err = why_not;
	return add(survey, &survey->samplers,
		   (struct ability){.name = name,
				    .description = description,
				    .unavailable = err ? err->message : NULL});
}

static struct error *kernel_refusal(void)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_CPU_CLOCK);
	attr.exclude_kernel = 0;
	int errnum = perf_event_probe(&attr, 0);
	return errnum ? perf_event_explain(&attr, 0, errnum) : NULL;
}

static struct error *list_samplers(struct machine_survey *survey)
{
	TRY(add_sampler(survey, "copy", "the default, which does not touch the program",
			permission_for_copy()));
	TRY(add_sampler(survey, "preempt",
			"the default for deep stacks, which does not touch it either",
			permission_for_copy() ?: permission_for_memory(0)));
	TRY(add_sampler(survey, "stop", "by ptrace, where perf_event is denied",
			permission_for_stop(0)));
	TRY(add_sampler(survey, "wall", "stacks of blocked threads, for --wall",
			permission_for_wall(0)));
	return add_sampler(survey, "kernel", "frames and counts inside the kernel",
			   kernel_refusal());
}

/* Opens the events for this thread, and tells of the first that is unavailable. */
static struct error *try_events(struct machine_survey *survey, ability_list *list,
				struct ability ability, const struct event_list *events)
{
	AUTO(counters_free) struct counters *counters = NULL;
	TRY(counters_open(events, COUNT_THIS_THREAD, 0, &counters));
	for (uint32_t i = 0; i < events->events.count && !ability.unavailable; i++)
		ability.unavailable = counters_unavailable(counters, i);
	if (!ability.detail && !ability.unavailable)
		ability.detail = event_domain_names[counters_domain(counters, 0)];
	return add(survey, list, ability);
}

static struct error *list_events(struct machine_survey *survey)
{
	const char *name;
	for (size_t i = 0; (name = event_known_name(i)); i++) {
		SCOPED(event_list_fini) struct event_list events = {0};
		TRY(event_list_add(&events, name, EVENT_DOMAIN_PERMITTED));
		TRY(try_events(
			survey, &survey->events,
			(struct ability){.name = name, .description = event_description(name)},
			&events));
	}
	return NULL;
}

static struct error *list_metrics(struct machine_survey *survey)
{
	SCOPED(metric_table_fini) struct metric_table table = {0};
	TRY(metric_table_add_built_in(&table));
	TRY(metric_table_read_own(&table));
	vec_each(metric, &table.metrics) {
		SCOPED(event_list_fini) struct event_list events = {0};
		AUTO(error_free)
		struct error *err = metric_add_events(metric, EVENT_DOMAIN_PERMITTED, &events);
		TRY(try_events(survey, &survey->metrics,
			       (struct ability){.name = metric->name,
						.description = metric->description,
						.detail = metric->formula,
						.unavailable = err ? err->message : NULL},
			       &events));
	}
	return NULL;
}

struct error *machine_survey_init(struct machine_survey *out)
{
	out->native_model = native_events_model();
	out->paranoid = perf_event_paranoid();
	TRY(machine_describe(&out->machine));
	TRY(list_parts(out));
	TRY(list_samplers(out));
	TRY(list_events(out));
	return list_metrics(out);
}

void machine_survey_fini(struct machine_survey *survey)
{
	machine_fini(&survey->machine);
	vec_fini(&survey->parts);
	vec_fini(&survey->samplers);
	vec_fini(&survey->events);
	vec_fini(&survey->metrics);
	arena_fini(&survey->text);
}
