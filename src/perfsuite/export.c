#include "perfsuite/export.h"

#include "base/containers/id_map.h"
#include "base/text/text.h"
#include "perfsuite/import.h"
#include "perfsuite/write.h"

/* Until count_samples(), a sample's `count` is its weight. */
struct exporter {
	const struct profile *profile;
	const struct ps_sampling *sampling;
	struct ps_document *document;
	struct ps_split split;
	struct id_map modules; // by report and module
};

static void exporter_fini(struct exporter *exporter)
{
	ps_split_fini(&exporter->split);
	id_map_fini(&exporter->modules);
}

/* Gives its place among the report's modules, or NO_INDEX without memory. */
static uint32_t list_module(struct exporter *exporter, uint32_t report_row, uint32_t row,
			    uint64_t offset)
{
	struct ps_report *report = &exporter->document->reports.items[report_row];
	const struct profile_module *module = &exporter->profile->modules.items[row];
	uint64_t key = (uint64_t)report_row << 32 | (report->kind == PS_RAW ? row : module->path);
	uint32_t place = id_map_get(&exporter->modules, key);
	if (place != NO_INDEX)
		return place;
	// Eclipse PTP reads a pc as signed, so the kernel's lose their top bit to the offset.
	struct ps_module listed = {module->path ? profile_text(exporter->profile, module->path)
						: PS_UNKNOWN,
				   module->kind == PROFILE_MODULE_KERNEL ? 1ULL << 63 : offset};
	place = report->modules.count;
	return vec_push(&report->modules, listed) && id_map_set(&exporter->modules, key, place)
		       ? place
		       : NO_INDEX;
}

static bool list_loaded_modules(struct exporter *exporter, uint32_t report)
{
	const struct ps_split *split = &exporter->split;
	vec_each(row, &split->processes.items[split->process_of_report.items[report]].mappings) {
		const struct profile_mapping *mapping = &exporter->profile->mappings.items[*row];
		if (list_module(exporter, report, mapping->module, mapping->bias) == NO_INDEX)
			return false;
	}
	return true;
}

static bool is_in_domain(const struct exporter *exporter, const struct profile_total *total,
			 const struct profile_frame *frame)
{
	bool is_system =
		total->activity.state == PROFILE_STATE_SYSTEM ||
		total->activity.state == PROFILE_STATE_KERNEL ||
		exporter->profile->modules.items[frame->module].kind == PROFILE_MODULE_KERNEL;
	return exporter->sampling->domain != (is_system ? EVENT_DOMAIN_USER : EVENT_DOMAIN_KERNEL);
}

static bool add_total(struct exporter *exporter, const struct profile_total *total)
{
	const struct profile *profile = exporter->profile;
	uint32_t row = exporter->split.report_of_thread[total->activity.thread];
	struct profile_stack stack = profile->stacks.items[total->activity.stack];
	if (row == NO_INDEX || !total->samples || stack.parent == NO_INDEX)
		return true;
	const struct profile_frame *frame = &profile->frames.items[stack.frame];
	if (!is_in_domain(exporter, total, frame))
		return true;
	struct ps_report *report = &exporter->document->reports.items[row];
	struct ps_sample sample = {.count = total->weight,
				   .module = list_module(exporter, row, frame->module, 0)};
	if (sample.module == NO_INDEX)
		return false;
	sample.pc = frame->address + report->modules.items[sample.module].offset;
	ps_sample_name(&sample, profile, stack.frame);
	return vec_push(&report->samples, sample);
}

static int by_address(const void *left, const void *right)
{
	const struct ps_sample *a = left, *b = right;
	return COMPARE(a->module, b->module) ?: COMPARE(a->pc, b->pc);
}

/* Every sample of PerfSuite's stands for one period. What rounding takes from one place goes to the
 * next, so that the sum stays true. */
static void count_samples(struct ps_report *report, uint64_t period)
{
	uint64_t weight = 0;
	uint32_t kept = 0;
	vec_each(sample, &report->samples) {
		weight += sample->count;
		sample->count = (weight + period / 2) / period - report->total_samples;
		report->total_samples += sample->count;
		if (kept && report->kind == PS_RAW &&
		    by_address(sample, &report->samples.items[kept - 1]) == 0)
			report->samples.items[kept - 1].count += sample->count;
		else if (sample->count)
			report->samples.items[kept++] = *sample;
	}
	report->samples.count = kept;
}

static void finish_report(const struct ps_sampling *sampling, struct ps_report *report)
{
	uint64_t period = MAX(sampling->source.period, 1);
	if (report->kind == PS_RAW)
		vec_sort(&report->samples, by_address);
	else
		ps_report_join_lines(report);
	count_samples(report, period);
	report->class = sampling->class;
	report->event = sampling->event;
	report->domain = event_domain_names[sampling->domain];
	report->period = ps_report_is_timer(report) ? (period + NS_PER_US / 2) / NS_PER_US : period;
	uint64_t stated = report->period * NS_PER_US;
	if (ps_report_is_timer(report) &&
	    MAX(stated, period) - MIN(stated, period) > period / 1000) {
		report->class = "perfmon";
		report->event = "task-clock";
		report->period = period;
	}
	if (isnan(report->run.user_seconds) && sampling->source.unit == PROFILE_UNIT_NANOSECONDS &&
	    !text_equal(sampling->event, "ITIMER_REAL")) {
		report->run.user_seconds = (double)(report->total_samples * period) / NS_PER_SECOND;
		report->run.system_seconds = 0;
	}
}

struct error *ps_reports_of_samples(const struct profile *profile, struct ps_scope scope,
				    const struct ps_sampling *sampling,
				    struct ps_document *document)
{
	SCOPED(exporter_fini)
	struct exporter exporter = {.profile = profile, .sampling = sampling, .document = document};
	TRY(ps_split_init(&exporter.split, profile, scope, sampling->kind, document));
	for (uint32_t row = 0; row < document->reports.count; row++)
		if (sampling->kind == PS_RAW && !list_loaded_modules(&exporter, row))
			return error_no_memory();
	vec_each(total, &profile->totals)
		if (!add_total(&exporter, total))
			return error_no_memory();
	vec_each(report, &document->reports)
		finish_report(sampling, report);
	return NULL;
}

struct ps_sampling ps_sampling_as_configured(const struct ps_config *config,
					     const struct profile *profile)
{
	return (struct ps_sampling){.kind = PS_RAW,
				    .class = config->class,
				    .event = config->names.items[0],
				    .source = profile->events.items[0],
				    .domain = config->events.events.items[0].domain};
}

static struct ps_sampling describe_sampling(const struct view *view)
{
	struct cost whole = {0};
	vec_each(total, &view->profile->totals)
		cost_add(&whole, cost_of(total));
	struct ps_sampling sampling = {.kind = PS_MAPPED,
				       .class = "PAPI",
				       .event = view_event_name(view),
				       .source = view->event,
				       .domain = EVENT_DOMAIN_ALL};
	if (!sampling.source.period)
		sampling.source.period = whole.weight / MAX(whole.samples, 1);
	// Only for ITIMER_PROF does TAU turn samples into time.
	if (view_is_timed(view)) {
		sampling.class = "itimer";
		if (!text_starts_with(sampling.event, "ITIMER_"))
			sampling.event = whole.blocked ? "ITIMER_REAL" : "ITIMER_PROF";
	}
	return sampling;
}

struct error *perfsuite_export(const struct view *view, FILE *stream)
{
	SCOPED(ps_document_fini) struct ps_document document = {0};
	struct ps_sampling sampling = describe_sampling(view);
	struct ps_scope scope = {.per_thread = true, .children = true};
	TRY(ps_reports_of_samples(view->profile, scope, &sampling, &document));
	SCOPED(vec_fini) VEC(struct ps_report) sampled = {0};
	vec_each(report, &document.reports) {
		if (view->event.domain)
			report->domain = profile_text(view->profile, view->event.domain);
		if (report->total_samples && !vec_push(&sampled, *report))
			return error_no_memory();
	}
	if (!sampled.count)
		return error_new(ERROR_NOT_FOUND, "%s has no samples to export", view->title);
	ps_write_xml(sampled.items, sampled.count, true, PS_USUAL_INDENT, stream);
	return NULL;
}
