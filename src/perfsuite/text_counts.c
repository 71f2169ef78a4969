#include <math.h>

#include "base/text/escape.h"
#include "base/text/text.h"
#include "events/event.h"
#include "perfsuite/text.h"

enum { LABEL_WIDTH = 64, VALUE_WIDTH = 16, INDEX_WIDTH = 6, CELLS_PER_LINE = 4 };

/* `used` columns of the line are taken already. */
static void write_row(FILE *stream, int used, const char *label, const char *value)
{
	escape_write(stream, label);
	// All but the later bytes of a UTF-8 character.
	for (const char *c = label; *c; c++)
		used += (*c & 0xc0) != 0x80;
	for (; used < LABEL_WIDTH; used++)
		fputc('.', stream);
	fprintf(stream, "%*s", MAX(VALUE_WIDTH - (int)strlen(value), 1), "");
	escape_write(stream, value);
	fputc('\n', stream);
}

static const char *with_commas(uint64_t value, char text[static 32])
{
	char *start = &text[31];
	*start = '\0';
	for (int digits = 0; value || !digits; value /= 10, digits++) {
		if (digits && digits % 3 == 0)
			*--start = ',';
		*--start = '0' + value % 10;
	}
	return start;
}

static void write_events(const struct ps_report *report, FILE *stream)
{
	ps_text_title(stream, "Event Count Information");
	fprintf(stream, "%-*s%*s\n", LABEL_WIDTH, "Index Description", VALUE_WIDTH,
		"Counter Value");
	ps_text_rule(stream, '-');
	for (uint32_t i = 0; i < report->counts.count; i++) {
		const struct ps_event *event = &report->counts.items[i];
		char count[32];
		fprintf(stream, "%*u ", INDEX_WIDTH - 1, i + 1);
		write_row(stream, INDEX_WIDTH, event_description(event->name) ?: event->name,
			  event->unavailable ? "unavailable" : with_commas(event->count, count));
	}
}

static void write_index(const struct ps_report *report, FILE *stream)
{
	ps_text_title(stream, "Event Index");
	for (uint32_t i = 0; i < report->counts.count; i++) {
		const char *name = report->counts.items[i].name;
		fprintf(stream, "%2u: ", i + 1);
		escape_write(stream, name);
		if ((i + 1) % CELLS_PER_LINE && i + 1 < report->counts.count)
			fprintf(stream, "%*s", MAX(VALUE_WIDTH - (int)strlen(name), 1), "");
		else
			fputc('\n', stream);
	}
}

static void write_reasons(const struct ps_report *report, FILE *stream)
{
	bool is_first = true;
	vec_each(event, &report->counts) {
		if (!event->unavailable)
			continue;
		if (is_first)
			ps_text_title(stream, "Unavailable Events");
		is_first = false;
		escape_write(stream, event->name);
		fputs(": ", stream);
		escape_write(stream, event->unavailable);
		fputc('\n', stream);
	}
}

static void write_metric(const struct ps_metric *metric, struct ps_metric_value result,
			 FILE *stream)
{
	char value[32];
	snprintf(value, sizeof(value), fabs(result.value) < 1e15 ? "%.3f" : "%.3e", result.value);
	write_row(stream, 0, metric->label, isfinite(result.value) ? value : "unavailable");
	if (isfinite(result.value))
		return;
	fputs(*result.lacking ? "    needs " : "    divides by zero", stream);
	escape_write(stream, result.lacking);
	fputc('\n', stream);
}

static void write_statistics(const struct ps_report *report, const struct ps_metrics *own,
			     FILE *stream)
{
	ps_text_title(stream, "Statistics");
	write_row(stream, 0, "Counting domain", report->domain);
	write_row(stream, 0, "Multiplexed", report->is_multiplexed ? "yes" : "no");
	for (const struct ps_metric *metric = ps_stock_metrics; metric->label; metric++) {
		struct ps_metric_value result = ps_metric_evaluate(metric, report);
		if (result.is_relevant)
			write_metric(metric, result, stream);
	}
	// One that the user asked for does not vanish without a word.
	for (uint32_t i = 0; own && i < own->list.count; i++)
		write_metric(&own->list.items[i], ps_metric_evaluate(&own->list.items[i], report),
			     stream);
}

void ps_write_counts_text(const struct ps_report *report, const struct ps_metrics *own,
			  FILE *stream)
{
	write_events(report, stream);
	write_index(report, stream);
	write_reasons(report, stream);
	write_statistics(report, own, stream);
}
