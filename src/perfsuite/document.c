#include "perfsuite/document.h"

#include <math.h>

#include "base/text/text.h"

void ps_document_fini(struct ps_document *document)
{
	vec_each(report, &document->reports) {
		vec_fini(&report->counts);
		vec_fini(&report->modules);
		vec_fini(&report->samples);
	}
	vec_each(machine, &document->machines)
		machine_fini(*machine);
	vec_fini(&document->reports);
	vec_fini(&document->machines);
	arena_fini(&document->text);
}

struct ps_report *ps_document_add_report(struct ps_document *document, enum ps_kind kind)
{
	struct ps_report report = {
		.kind = kind,
		.run = {.pid = NO_INDEX,
			.rank = NO_INDEX,
			.thread = NO_INDEX,
			.wall_seconds = NAN,
			.user_seconds = NAN,
			.system_seconds = NAN},
		.class = "PAPI",
		.domain = "user",
		.mapper = "sonde",
	};
	return vec_push(&document->reports, report) ? vec_last(&document->reports) : NULL;
}

struct machine *ps_document_add_machine(struct ps_document *document)
{
	struct machine *machine = arena_calloc(&document->text, 1, sizeof(*machine));
	return machine && vec_push(&document->machines, machine) ? machine : NULL;
}

bool ps_report_is_timer(const struct ps_report *report)
{
	return strcasecmp(report->class, "itimer") == 0 ||
	       strcasecmp(report->class, "profil") == 0 ||
	       strncasecmp(report->event, "ITIMER_", 7) == 0;
}

bool ps_report_add_count(struct ps_report *report, const char *name, const struct event *event,
			 struct reading reading, const char *unavailable)
{
	struct ps_event count = {.name = name,
				 .unavailable = unavailable,
				 .count = reading.value,
				 .is_derived = event_is_sum(event)};
	if (!unavailable && reading.running_ns < reading.enabled_ns) {
		report->is_multiplexed = true;
		if (reading.running_ns)
			count.count = (uint64_t)reading_scaled(reading);
		else
			count.unavailable = "it never had its turn on the hardware";
	}
	return vec_push(&report->counts, count);
}

const char *ps_event_type(const char *name)
{
	return text_starts_with(name, "PAPI_") ? "preset" : "native";
}

static int by_name(const void *left, const void *right)
{
	const struct ps_sample *a = left, *b = right;
	int order = COMPARE(a->module, b->module) ?: strcmp(a->file, b->file);
	if (!order)
		order = strcmp(a->function, b->function);
	return order ?: COMPARE(a->line, b->line);
}

void ps_report_join_lines(struct ps_report *report)
{
	vec_sort(&report->samples, by_name);
	uint32_t kept = 0;
	vec_each(sample, &report->samples) {
		if (kept && by_name(sample, &report->samples.items[kept - 1]) == 0)
			report->samples.items[kept - 1].count += sample->count;
		else
			report->samples.items[kept++] = *sample;
	}
	report->samples.count = kept;
	report->kind = PS_MAPPED;
}
