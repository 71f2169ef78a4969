#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "counting/count.h"
#include "perfsuite/commands/psrun.h"
#include "perfsuite/output.h"

/* One event in one report. */
struct sum {
	struct reading reading;
	profile_string unavailable;
	bool is_known;
};

static void sum_add(struct sum *sum, const struct profile_count *count)
{
	reading_add_between(&sum->reading, (struct reading){0},
			    (struct reading){count->value, count->enabled_ns, count->running_ns});
	sum->unavailable = sum->unavailable ?: count->unavailable;
	sum->is_known = true;
}

/* `sums` has a row for each report and then one for the whole run, each of `width` events. */
static void gather(const struct profile *profile, const struct ps_split *split, uint32_t width,
		   struct sum *sums)
{
	uint32_t whole = split->process_of_report.count;
	vec_each(count, &profile->counts) {
		uint32_t row = count->thread != NO_INDEX    ? split->report_of_thread[count->thread]
			       : count->process == NO_INDEX ? whole
							    : NO_INDEX;
		if (row != NO_INDEX && count->event < width)
			sum_add(&sums[(size_t)row * width + count->event], count);
	}
}

/* The place of an event that gives a thread's CPU time, or the end of the list. */
static uint32_t find_clock(const struct event_list *list)
{
	uint32_t place = 0;
	while (place < list->events.count && !event_is_clock(&list->events.items[place]))
		place++;
	return place;
}

static struct error *fill_report(const struct ps_config *config, const struct profile *profile,
				 const struct sum *sums, const struct sum *whole,
				 struct ps_report *report)
{
	report->class = config->class;
	report->domain = event_domain_names[config->domain];
	for (uint32_t i = 0; i < config->names.count; i++) {
		profile_string reason = sums[i].unavailable ?: whole[i].unavailable;
		if (!ps_report_add_count(report, config->names.items[i],
					 &config->events.events.items[i], sums[i].reading,
					 reason		    ? profile_text(profile, reason)
					 : sums[i].is_known ? NULL
							    : "the kernel did not report it"))
			return error_no_memory();
	}
	const struct sum *clock = &sums[find_clock(&config->events)];
	if (isnan(report->run.user_seconds) && clock->is_known && !clock->unavailable) {
		report->run.user_seconds = (double)clock->reading.value / NS_PER_SECOND;
		report->run.system_seconds = 0;
	}
	return NULL;
}

static struct error *make_reports(const struct psrun *psrun, const struct profile *profile,
				  struct ps_document *document)
{
	SCOPED(ps_split_fini) struct ps_split split = {0};
	TRY(ps_split_init(&split, profile, psrun->scope, PS_COUNTS, document));
	size_t width = psrun->config.events.events.count, count = document->reports.count;
	AUTO(free) struct sum *sums = calloc((count + 1) * width, sizeof(*sums));
	if (!sums)
		return error_no_memory();
	gather(profile, &split, width, sums);
	const struct sum *whole = &sums[count * width];
	bool is_one = count == 1 && split.processes.count == 1;
	for (size_t i = 0; i < count; i++)
		TRY(fill_report(&psrun->config, profile, is_one ? whole : &sums[i * width], whole,
				&document->reports.items[i]));
	return NULL;
}

struct error *psrun_count(struct psrun *psrun)
{
	if (psrun->settings.threshold)
		log_at(LOG_NOTICE,
		       "the threshold is ignored, since %s counts; -c itimer.xml profiles",
		       psrun->config.path);
	if (find_clock(&psrun->config.events) == psrun->config.names.count)
		TRY(event_list_add(&psrun->config.events, "task-clock", EVENT_DOMAIN_USER));
	struct count_options options = {
		.command = psrun->command, .events = &psrun->config.events, .per_thread = true};
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(count_program(&options, &profile, &psrun->ending));
	psrun->has_started = true;
	// Without perf_event no thread is heard of, and the totals are all that there is.
	const struct profile_process *first = profile->processes.items;
	struct profile_thread only = {
		.start_time = first->start_time, .tid = first->pid, .name = first->name};
	if (!profile->threads.count && !vec_push(&profile->threads, only))
		return error_no_memory();

	SCOPED(ps_document_fini) struct ps_document document = {0};
	TRY(make_reports(psrun, profile, &document));
	TRY(psrun_save(psrun, profile, &document));
	// The default names hardware events in case there are any.
	if (psrun->settings.config)
		vec_each(event, &document.reports.items[0].counts)
			if (event->unavailable)
				log_at(LOG_NOTICE, "%s is unavailable: %s", event->name,
				       event->unavailable);
	return ps_fill_companion(psrun->companion, profile, 0);
}
