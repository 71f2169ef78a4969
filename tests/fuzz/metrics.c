/* A table of metrics, worked out on a few counts; and the same bytes as a list of events. */
#include "events/count_rows.h"
#include "report/counts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error *report(struct bytes text, FILE *stream)
{
	SCOPED(metric_table_fini) struct metric_table metrics = {0};
	TRY(metric_table_parse(&metrics, text, "input"));
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(profile_new(&profile));
	TRY(count_rows_add_events(profile, &(struct event_list){0}, NULL));
	TRY(count_rows_begin_run(profile, "command", 1, "name"));
	for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
		TRY(count_rows_add(profile, NO_INDEX, kind, (struct reading){kind, 4, kind}, NULL));
	struct counts_options options = {.filter = &(struct filter){0}, .metrics = &metrics};
	return counts_write(profile, &options, stream, stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *nowhere = fopen("/dev/null", "we");
	error_free(report((struct bytes){data, size}, nowhere));
	fclose(nowhere);

	SCOPED(event_list_fini) struct event_list events = {0};
	AUTO(free) char *list = strndup((const char *)data, size);
	error_free(event_list_parse(&events, list ?: "", EVENT_DOMAIN_USER));
	return 0;
}
