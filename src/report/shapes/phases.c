#include "analysis/timeline/phases.h"

#include "base/text/time_text.h"
#include "report/shapes/report_context.h"

static const uint64_t clock_times_from_ns = 60 * NS_PER_SECOND;

static double busy_cpus(const struct report_context *report, const struct phase *phase)
{
	return view_is_timed(report->view)
		       ? share_of(phase->running_weight, phase->span.to - phase->span.from)
		       : NAN;
}

static void add_function(const struct report_context *report, struct table *table,
			 const struct phase *phase, uint32_t group, uint64_t weight)
{
	struct figure share =
		figure_format(" (%.0f%%)", 100 * share_of(weight, phase->cost.weight));
	if (group == NO_INDEX)
		table_add(table, TONE_FAINT, NULL);
	else
		table_add_framed(table, TONE_PLAIN, NULL, flat_group(&report->flat, group)->name,
				 share.text);
}

static struct error *write_text(const struct report_context *report, const phase_list *phases)
{
	const struct view *view = report->view;
	uint64_t began_at = view->span.to >= clock_times_from_ns ? view_began_at(view) : 0;
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Seconds", CELL_FIGURE);
	table_add_column(&table, "Clock", CELL_FIGURE);
	table_add_column(&table, "Share", CELL_FIGURE);
	table_add_optional_column(&table, amount_title(view), CELL_FIGURE, COLUMN_SPARE);
	table_add_column(&table, "CPUs", CELL_FIGURE);
	table_add_column(&table, "Mostly within", CELL_NAME);
	table_add_column(&table, "Hottest", CELL_NAME);
	vec_each(phase, phases) {
		double cpus = busy_cpus(report, phase);
		table_add(&table, TONE_PLAIN, figure_span(phase->span.from, phase->span.to).text);
		table_add(&table, TONE_PLAIN,
			  began_at ? figure_time_of_day(began_at + phase->span.from).text : NULL);
		report_add_share(report, &table, phase->cost.weight, true);
		report_add_amount(report, &table, phase->cost.weight);
		table_add(&table, TONE_PLAIN,
			  isnan(cpus) ? NULL : figure_format("%.2f", cpus).text);
		add_function(report, &table, phase, phase->within, phase->within_weight);
		add_function(report, &table, phase, phase->hottest, phase->hottest_weight);
	}
	TRY(table_write(&table, report->stream, report->options->style));
	paragraph_write(report->stream, report->options->style, NULL, "%s",
			phases->count > 1 ? "Give a phase's seconds to --time to see it alone."
					  : "The run does much the same throughout.");
	return NULL;
}

static void record_function(struct report_context *report, const char *key, const char *share_key,
			    uint32_t group, double share)
{
	records_text(&report->records, key,
		     group == NO_INDEX ? NULL : flat_group(&report->flat, group)->name);
	records_number(&report->records, share_key, group == NO_INDEX ? NAN : share);
}

static void record(struct report_context *report, const struct phase *phase)
{
	struct records *records = &report->records;
	uint64_t began_at = view_began_at(report->view), weight = phase->cost.weight;
	struct figure name = figure_span(phase->span.from, phase->span.to);
	records_begin_row(records);
	report_record_cost(report, &(struct group){.name = name.text}, phase->cost, phase->cost);
	records_number(records, "from", (double)phase->span.from / NS_PER_SECOND);
	records_number(records, "to", (double)phase->span.to / NS_PER_SECOND);
	records_text(records, "began",
		     began_at ? figure_utc(began_at + phase->span.from).text : NULL);
	records_number(records, "cpus", busy_cpus(report, phase));
	record_function(report, "within", "within_share", phase->within,
			share_of(phase->within_weight, weight));
	record_function(report, "hottest", "hottest_share", phase->hottest,
			share_of(phase->hottest_weight, weight));
	records_end_row(records);
}

struct error *report_write_phases(struct report_context *report)
{
	enum { MOST_PHASES = 30 };
	SCOPED(vec_fini) phase_list phases = {0};
	TRY(phases_find(report->view, &report->flat, report->options->samples,
			MIN(report->options->limit ?: MOST_PHASES, UINT32_MAX), &phases));
	if (report->options->format == REPORT_TEXT)
		return write_text(report, &phases);
	if (records_begin_rows(&report->records))
		record(report, &(struct phase){.within = NO_INDEX, .hottest = NO_INDEX});
	vec_each(phase, &phases)
		record(report, phase);
	return NULL;
}
