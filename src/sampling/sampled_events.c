#include "sampling/sampled_events.h"

#include "base/log.h"
#include "base/text/text.h"
#include "events/perf_open.h"

static struct error *check_sampling(const struct event *event)
{
	if (event->unavailable)
		return error_new(ERROR_UNSUPPORTED, "%s", event->unavailable);
	if (event_is_sum(event))
		return error_new(
			ERROR_UNSUPPORTED,
			"it is a sum of several counters, which only 'sonde stat' can take");
	if (event_is_kernel_only(event) && event->domain == EVENT_DOMAIN_USER)
		return error_new(ERROR_UNSUPPORTED, "it happens only in the kernel's domain");
	struct perf_event_attr attr = event_attr(event->terms, event->domain);
	attr.sample_period = 1000003;
	int errnum = perf_event_probe(&attr, 0);
	return errnum ? perf_event_explain(&attr, 0, errnum) : NULL;
}

static struct error *consider(struct sampled_events *chosen, struct event event,
			      bool may_enter_kernel)
{
	bool is_narrowed = event.domain == EVENT_DOMAIN_USER || event.domain == EVENT_DOMAIN_KERNEL;
	if (event.domain == EVENT_DOMAIN_PERMITTED)
		event.domain = may_enter_kernel || event_is_kernel_only(&event) ? EVENT_DOMAIN_ALL
										: EVENT_DOMAIN_USER;
	// Views choose an event by its name.
	for (uint32_t i = 0; i < chosen->count; i++)
		if (text_equal(chosen->list[i].name, event.name))
			return error_new(ERROR_USAGE, "%s is given twice", event.name);
	// Without perf_event, a timer of our own stands in for the first clock.
	bool leads = event_is_clock(&event) && !chosen->has_clock;
	if (!leads || event.domain != EVENT_DOMAIN_USER)
		TRY(error_wrap(check_sampling(&event), "%s cannot be sampled", event.name));
	uint32_t place = leads ? 0 : chosen->count;
	memmove(&chosen->list[place + 1], &chosen->list[place],
		(chosen->count++ - place) * sizeof(event));
	chosen->list[place] = event;
	chosen->has_clock |= leads;
	chosen->wants_all_time |= leads && !is_narrowed;
	return NULL;
}

static struct error *check_needs(const struct sampled_events *chosen,
				 const struct record_options *options)
{
	if (options->wall && !chosen->has_clock)
		return error_new(ERROR_USAGE,
				 "--wall needs cpu-clock or task-clock among the events");
	if (options->sampler == SAMPLER_STOP &&
	    (!chosen->has_clock || chosen->list[0].domain == EVENT_DOMAIN_KERNEL))
		return error_new(ERROR_USAGE, "--sampler stop samples only a clock, in user code");
	return NULL;
}

static struct error *note_missing_cores(const struct sampled_events *chosen,
					struct recorder *recorder)
{
	for (const struct event *event = chosen->list; event < chosen->list + chosen->count;
	     event++)
		if (event->only_cpus)
			TRY(recorder_note(
				recorder, "event-on-some-cores",
				"bind the program to those with taskset",
				"%s was sampled only on CPUs %s, since the others lack it",
				event->name, event->only_cpus));
	return NULL;
}

struct error *sampled_events_choose(struct sampled_events *out,
				    const struct record_options *options, struct recorder *recorder)
{
	static const struct event usual = {.name = "cpu-clock",
					   .domain = EVENT_DOMAIN_PERMITTED,
					   .unit = PROFILE_UNIT_NANOSECONDS,
					   .term_count = 1,
					   .terms = {{.config = PERF_COUNT_SW_CPU_CLOCK,
						      .type = PERF_TYPE_SOFTWARE,
						      .weight = 1}}};
	bool may_enter_kernel = perf_event_may_enter_kernel();
	if (!options->events)
		return consider(out, usual, may_enter_kernel);
	AUTO(error_free) struct error *refusals = NULL;
	vec_each(event, &options->events->events) {
		AUTO(error_free) struct error *err = consider(out, *event, may_enter_kernel);
		if (err && err->code == ERROR_USAGE)
			return TAKE(err);
		if (err)
			refusals =
				refusals ? error_advise(refusals, "%s", err->message) : TAKE(err);
	}
	if (!out->count)
		return error_advise(TAKE(refusals), "'sonde info' lists the events that work here");
	TRY(check_needs(out, options));
	TRY(note_missing_cores(out, recorder));
	if (!refusals)
		return NULL;
	log_at(LOG_NOTICE, "%s", refusals->message);
	return recorder_note(recorder, "event-unavailable", "", "%s", refusals->message);
}

struct error *sampled_events_describe(const struct sampled_events *events, uint64_t period_ns,
				      uint64_t event_period, struct profile *profile)
{
	if (!vec_resize(&profile->events, events->count))
		return error_no_memory();
	for (uint32_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];
		struct profile_event *row = &profile->events.items[i];
		row->unit = event->unit;
		row->period = event_is_clock(event) ? period_ns : MAX(event_period, 1);
		TRY(profile_intern_string(profile, event->name, &row->name));
		TRY(profile_intern_string(profile, event_domain_names[event->domain],
					  &row->domain));
	}
	return NULL;
}
