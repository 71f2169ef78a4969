/* A table of metrics, worked out on a few counts; and the same bytes as a list of events. */
#include <assert.h>

#include "entry.h"
#include "events/count_rows.h"
#include "report/counts.h"

static struct error *report(const struct metric_table *metrics, enum report_format format,
			    FILE *stream)
{
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(profile_new(&profile));
	TRY(count_rows_add_events(profile, &(struct event_list){0}, NULL));
	// Not by count_rows_begin_run, which asks the machine about itself and takes a millisecond.
	if (!vec_resize(&profile->runs, 1) || !vec_resize(&profile->processes, 1))
		return error_no_memory();
	TRY(count_rows_add_fact(profile, "cpus", "2"));
	for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
		TRY(count_rows_add(profile, NO_INDEX, kind, (struct reading){kind, 4, kind}, NULL));
	TRY(count_rows_add_metrics(profile, metrics));
	SCOPED(metric_table_fini) struct metric_table saved = {0};
	AUTO(error_free) struct error *err = count_rows_read_metrics(profile, &saved);
	assert(!err && saved.metrics.count == metrics->metrics.count);
	struct counts_options options = {.format = format,
					 .filter = &(struct filter){0},
					 .metrics = &saved,
					 .style = {.width = 80}};
	return counts_write(profile, &options, stream, stream);
}

static void use_events(const struct event_list *events)
{
	vec_each(event, &events->events) {
		assert(*event->name && event->term_count <= EVENT_MAX_TERMS);
		assert(!event->term_count != !event->unavailable);
		assert(event_names_match(event->name, event->name));
		for (uint32_t i = 0; i < event->term_count; i++)
			assert(event_attr(&event->terms[i], event->domain).size);
	}
}

static struct error *use_as_metrics(struct bytes text)
{
	SCOPED(metric_table_fini) struct metric_table metrics = {0};
	TRY(metric_table_parse(&metrics, text, "input"));
	vec_each(metric, &metrics.metrics)
		metric->is_asked_for = true;
	FILE *nowhere = fopen("/dev/null", "we");
	error_free(report(&metrics, text.size % (REPORT_JSON + 1), nowhere));
	fclose(nowhere);

	SCOPED(event_list_fini) struct event_list events = {0};
	vec_each(metric, &metrics.metrics)
		TRY(metric_add_events(metric, EVENT_DOMAIN_USER, &events));
	use_events(&events);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	error_free(use_as_metrics((struct bytes){data, size}));

	SCOPED(event_list_fini) struct event_list events = {0};
	AUTO(free) char *list = strndup((const char *)data, size);
	error_free(event_list_parse(&events, list ?: "", EVENT_DOMAIN_USER));
	use_events(&events);
	return 0;
}
