#include <inttypes.h>
#include <math.h>

#include "base/text/escape.h"
#include "base/text/text.h"
#include "events/event.h"
#include "perfsuite/text.h"

enum summary { BY_MODULE, BY_FILE, BY_FUNCTION, BY_LINE };

static const char *const titles[] = {"Module", "File", "Function", "Function:File:Line"};

struct row {
	const char *name;
	const char *module, *file; // what tells a function from its namesakes; else empty
	uint64_t samples;
};

typedef VEC(struct row) row_list;

static int by_name(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return strcmp(a->name, b->name) ?: strcmp(a->module, b->module) ?: strcmp(a->file, b->file);
}

static int by_samples(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: by_name(a, b);
}

/* What is unknown says in which module, so that the unknowns of several do not become one. */
static const char *name_row(const struct ps_report *report, const struct ps_sample *sample,
			    enum summary summary, struct arena *arena)
{
	const char *module = report->modules.items[sample->module].path;
	if (summary == BY_MODULE)
		return module;
	const char *known = summary == BY_FILE ? sample->file : sample->function;
	const char *name = summary != BY_LINE ? known
					      : arena_format(arena, "%s:%s:%u", sample->function,
							     sample->file, sample->line);
	if (!name || !text_equal(known, PS_UNKNOWN))
		return name;
	return arena_format(arena, "%s (%s)", name, text_base_name(module));
}

/* Puts after each of the sorted rows with one name what sets it apart. */
static bool label_namesakes(row_list *rows, struct arena *arena)
{
	for (uint32_t first = 0, end = 0; first < rows->count; first = end) {
		while (end < rows->count &&
		       text_equal(rows->items[end].name, rows->items[first].name))
			end++;
		bool in_one_module =
			text_equal(rows->items[first].module, rows->items[end - 1].module);
		for (uint32_t i = first; end - first > 1 && i < end; i++) {
			struct row *row = &rows->items[i];
			row->name = arena_format(arena, "%s (%s%s%s)", row->name, row->file,
						 in_one_module ? "" : " in ",
						 in_one_module ? "" : row->module);
			if (!row->name)
				return false;
		}
	}
	return true;
}

static bool gather_rows(const struct ps_report *report, enum summary summary, struct arena *arena,
			row_list *rows)
{
	uint64_t strays = report->total_samples;
	vec_each(sample, &report->samples) {
		struct row row = {.name = name_row(report, sample, summary, arena),
				  .module = "",
				  .file = "",
				  .samples = sample->count};
		if (summary == BY_FUNCTION && !text_equal(sample->function, PS_UNKNOWN)) {
			row.module = text_base_name(report->modules.items[sample->module].path);
			row.file = text_base_name(sample->file);
		}
		if (!row.name || !vec_push(rows, row))
			return false;
		strays -= sample->count;
	}
	if (strays && !vec_push(rows, (struct row){.name = "(in no module)",
						   .module = "",
						   .file = "",
						   .samples = strays}))
		return false;
	vec_sort(rows, by_name);
	uint32_t kept = 0;
	vec_each(row, rows) {
		if (kept && by_name(row, &rows->items[kept - 1]) == 0)
			rows->items[kept - 1].samples += row->samples;
		else
			rows->items[kept++] = *row;
	}
	rows->count = kept;
	if (!label_namesakes(rows, arena))
		return false;
	vec_sort(rows, by_samples);
	return true;
}

static struct error *write_summary(const struct ps_report *report, enum summary summary,
				   double least_percent, FILE *stream)
{
	SCOPED(arena_fini) struct arena arena = {0};
	SCOPED(vec_fini) row_list rows = {0};
	if (!gather_rows(report, summary, &arena, &rows))
		return error_no_memory();
	fprintf(stream, "\n%s Summary\n", titles[summary]);
	ps_text_rule(stream, '=');
	fprintf(stream, "%8s %8s %8s  %s\n", "Samples", "Self %", "Total %", titles[summary]);
	ps_text_rule(stream, '-');
	uint64_t so_far = 0;
	vec_each(row, &rows) {
		double percent = 100.0 * (double)row->samples / (double)report->total_samples;
		if (percent < least_percent)
			break;
		so_far += row->samples;
		fprintf(stream, "%8" PRIu64 " %7.2f%% %7.2f%%  ", row->samples, percent,
			100.0 * (double)so_far / (double)report->total_samples);
		escape_write(stream, row->name);
		fputc('\n', stream);
	}
	return NULL;
}

struct error *ps_write_profile_text(const struct ps_report *report, double least_percent,
				    FILE *stream)
{
	ps_text_title(stream, "Profile Information");
	ps_text_field(stream, "Class", report->class);
	ps_text_field(stream, "Version", report->version);
	ps_text_field(stream, "Event", report->event);
	ps_text_field(stream, "Description", event_description(report->event));
	ps_text_number(stream, "Period", "%" PRIu64, report->period);
	ps_text_number(stream, "Samples", "%" PRIu64, report->total_samples);
	ps_text_field(stream, "Domain", report->domain);
	if (!isnan(report->run.wall_seconds))
		ps_text_number(stream, "Run Time", "%.2f (seconds)", report->run.wall_seconds);
	if (least_percent > 0)
		ps_text_number(stream, "Min Self %", "%.2f", least_percent);
	for (enum summary summary = BY_MODULE; summary <= BY_LINE; summary++)
		TRY(write_summary(report, summary, least_percent, stream));
	return NULL;
}
