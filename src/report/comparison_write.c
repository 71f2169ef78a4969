#include "analysis/memory/resident.h"
#include "base/text/text.h"
#include "report/comparison_page.h"
#include "report/text/table.h"

static const char *const side_names[] = {"before", "after"};

/* A report in the making. */
struct page {
	const struct comparison *comparison;
	const struct comparison_options *options;
	struct view unit; // only that is set
	uint64_t unremarkable_shown;
};

static bool page_shows(struct page *page, const struct diff_row *row)
{
	const struct comparison_options *options = page->options;
	if (row->amount.significant || page->comparison->is_of_counts)
		return true;
	double share = fmax(row->share.before, row->share.after);
	return share >= options->threshold && (share > 0 || options->format != REPORT_TEXT) &&
	       (!options->limit || page->unremarkable_shown++ < options->limit);
}

void comparison_write_run(const struct comparison *comparison, const struct compared_run *run,
			  const char *label, FILE *stream, struct text_style style)
{
	char samples[160] = "", took[64] = "", threads[64] = "", ranks[64] = "";
	if (run->has_sample_count)
		snprintf(samples, sizeof(samples), " in %s samples, %s lost, %.1f%% named",
			 figure_count(run->samples).text,
			 run->lost_samples ? figure_count(run->lost_samples).text : "none",
			 isnan(run->named) ? 0 : 100 * run->named);
	if (!isnan(run->elapsed_seconds) && !comparison->is_of_counts)
		snprintf(took, sizeof(took), "; took %s",
			 figure_seconds(run->elapsed_seconds).text);
	if (run->threads > 1)
		snprintf(threads, sizeof(threads), "; %s threads", figure_count(run->threads).text);
	if (run->ranks)
		snprintf(ranks, sizeof(ranks), "; %s rank%s", figure_count(run->ranks).text,
			 plural(run->ranks));
	struct view unit = {.event.unit = comparison->unit};
	paragraph_write(stream, style, label, "%s: %s%s%s%s%s%s", run->title,
			figure_amount(&unit, run->amount).text, samples, took, threads, ranks,
			run->finished ? "" : ", UNFINISHED");
	if (run->flaws)
		paragraph_write(stream, style, "", "NOT A WHOLE RUN: %s", run->flaws);
	else if (run->is_stretch)
		paragraph_write(stream, style, "", "This is only a stretch of the program's run.");
}

static void write_runs(const struct page *page, FILE *stream, struct text_style style)
{
	struct size_change size = comparison_size_change(page->comparison);
	if (size.noun)
		paragraph_write(
			stream, style, "Note",
			"the %s differ (%u before, %u after): use --scaling. Sums over them can grow while the run gets faster",
			size.noun, size.before, size.after);
	vec_each(run, &page->comparison->runs) {
		bool is_first = run == page->comparison->runs.items || run[-1].side != run->side;
		const char *label = run->side == DIFF_BEFORE ? "Before" : "After";
		comparison_write_run(page->comparison, run, is_first ? label : "", stream, style);
	}
	const char *meaning = resident_meaning_of(page->comparison->event);
	if (meaning)
		paragraph_write(stream, style, "Note", "%s", meaning);
}

struct figure comparison_signed_amount(const struct view *unit, double amount)
{
	struct figure figure;
	snprintf(figure.text, sizeof(figure.text), "%s%.30s", amount < 0 ? "-" : "+",
		 figure_amount(unit, fabs(amount)).text);
	return figure;
}

static struct figure relative_change(struct estimate estimate)
{
	struct figure figure = {"new"};
	if (estimate.before > 0)
		snprintf(figure.text, sizeof(figure.text), "%+.0f%%",
			 fmin(100 * (estimate.after / estimate.before - 1), 1e9));
	return figure;
}

struct figure comparison_margin(const struct view *unit, struct estimate estimate)
{
	double change = estimate.after - estimate.before;
	double margin = change > 0 ? change - estimate.low : estimate.high - change;
	if (!(margin <= 1000 * fmax(estimate.before, estimate.after)))
		return (struct figure){"any"};
	return figure_amount(unit, margin);
}

static void add_row(const struct page *page, struct table *table, const struct diff_row *row)
{
	struct page own = *page;
	if (row->unit && !text_equal(row->unit, "seconds"))
		own.unit.event.unit =
			text_equal(row->unit, "bytes") ? PROFILE_UNIT_BYTES : PROFILE_UNIT_EVENTS;
	page = &own;
	bool has_verdict = !page->comparison->diff.lacks_verdict;
	struct estimate amount = row->amount;
	enum tone tone = amount.after > amount.before ? TONE_HOT : TONE_GOOD;
	enum tone rest = amount.significant ? TONE_PLAIN : TONE_FAINT;
	char shares[sizeof(struct figure) * 2 + 8];
	snprintf(shares, sizeof(shares), "%s > %5s", figure_percent(row->share.before).text,
		 figure_percent(row->share.after).text);
	table_add(table, amount.significant ? tone : rest,
		  amount.significant || !has_verdict ? relative_change(amount).text : "~");
	table_add(table, rest,
		  comparison_signed_amount(&page->unit, amount.after - amount.before).text);
	table_add(table, TONE_FAINT,
		  has_verdict ? comparison_margin(&page->unit, amount).text : "?");
	table_add(table, rest, figure_amount(&page->unit, amount.before).text);
	table_add(table, rest, figure_amount(&page->unit, amount.after).text);
	table_add(table, rest, row->unit ? NULL : shares);
	enum group_by by = page->comparison->diff.by;
	char line[16] = "";
	if (by == GROUP_BY_LINE && row->line)
		snprintf(line, sizeof(line), ":%u", row->line);
	table_add_framed(table, rest, NULL,
			 by == GROUP_BY_FILE ? text_base_name(row->name) : row->name, line);
	table_add_source(table, TONE_FAINT, by <= GROUP_BY_LINE ? row->file : NULL, 0);
}

/* Time is summed over threads, and so can grow while the run gets shorter. */
static void write_elapsed(const struct page *page, FILE *stream)
{
	const struct comparison *comparison = page->comparison;
	double seconds[2] = {0};
	vec_each(run, &comparison->runs)
		seconds[run->side] += run->elapsed_seconds / comparison->diff.runs[run->side];
	if (comparison->is_of_counts || isnan(seconds[DIFF_BEFORE] + seconds[DIFF_AFTER]))
		return;
	paragraph_write(
		stream, page->options->style, "Elapsed", "%s > %s: %s",
		figure_seconds(seconds[DIFF_BEFORE]).text, figure_seconds(seconds[DIFF_AFTER]).text,
		relative_change((struct estimate){.before = seconds[0], .after = seconds[1]}).text);
}

static void write_verdict(const struct page *page, FILE *stream)
{
	const struct diff *diff = &page->comparison->diff;
	struct estimate whole = diff->whole.amount;
	uint32_t grown = 0, shrunk = 0;
	vec_each(row, &diff->rows) {
		grown += row->amount.significant && row->amount.after > row->amount.before;
		shrunk += row->amount.significant && row->amount.after < row->amount.before;
	}
	struct text_style style = page->options->style;
	const char *summed = comparison_size_change(page->comparison).noun;
	if (summed)
		return paragraph_write(
			stream, style, "Whole",
			"%s over all %s, which does not say which run is faster",
			comparison_signed_amount(&page->unit, whole.after - whole.before).text,
			summed);
	if (diff->lacks_verdict)
		return paragraph_write(
			stream, style, "Whole",
			"%s: %s; no verdict, since the number of samples is not known, and so neither is the noise",
			comparison_signed_amount(&page->unit, whole.after - whole.before).text,
			relative_change(whole).text);
	paragraph_write(stream, style, "Whole", "%s, give or take %s: %s%s",
			comparison_signed_amount(&page->unit, whole.after - whole.before).text,
			comparison_margin(&page->unit, whole).text,
			whole.significant ? relative_change(whole).text : "within the noise",
			whole.significant ? ", significant" : "");
	if (page->comparison->is_of_counts)
		return;
	const char *cost = diff->compares_totals ? "total" : "self";
	if (grown + shrunk)
		paragraph_write(stream, style, "Rows",
				"%u grew and %u shrank significantly, by %s cost", grown, shrunk,
				cost);
	else
		paragraph_write(stream, style, "Rows", "none changed significantly, by %s cost",
				cost);
}

static struct error *write_text(struct page *page, FILE *stream)
{
	const struct diff *diff = &page->comparison->diff;
	struct text_style style = page->options->style;
	write_runs(page, stream, style);
	write_elapsed(page, stream);
	write_verdict(page, stream);
	fputc('\n', stream);

	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Change", CELL_FIGURE);
	table_add_column(&table, "By", CELL_FIGURE);
	table_add_optional_column(&table, "Noise", CELL_FIGURE, COLUMN_LAST_STATISTIC);
	table_add_optional_column(&table, "Before", CELL_FIGURE, COLUMN_STATISTIC);
	table_add_optional_column(&table, "After", CELL_FIGURE, COLUMN_STATISTIC);
	table_add_optional_column(&table, "Share", CELL_FIGURE, COLUMN_DETAIL);
	table_add_column(&table, "Name", CELL_NAME);
	table_add_optional_column(&table, "Source", CELL_PATH, COLUMN_SPARE);
	vec_each(row, &diff->rows)
		if (page_shows(page, row))
			add_row(page, &table, row);
	TRY(table_write(&table, stream, style));
	if (diff->lacks_verdict)
		return NULL;
	fputc('\n', stream);
	paragraph_write(
		stream, style, NULL, "~ marks a difference within the noise.%s",
		diff->runs[DIFF_BEFORE] + diff->runs[DIFF_AFTER] > 2
			? ""
			: " One run a side cannot show how much runs vary by themselves: on a "
			  "busy machine, give several, as in A1 A2 A3 --vs B1 B2 B3.");
	return NULL;
}

void comparison_record_amount(struct records *records, struct estimate amount)
{
	records_number(records, "before", amount.before);
	records_number(records, "after", amount.after);
	records_number(records, "low", amount.low);
	records_number(records, "high", amount.high);
	records_bool(records, "significant", amount.significant);
}

static void record_row(struct records *records, const struct diff_row *row, bool is_of_counts)
{
	records_begin_row(records);
	records_text(records, "name", row->name);
	records_text(records, "module", row->module);
	records_text(records, "file", row->file);
	records_number(records, "line", row->line ? (double)row->line : NAN);
	comparison_record_amount(records, row->amount);
	if (is_of_counts)
		records_text(records, "unit", row->unit);
	records_number(records, "before_share", row->share.before);
	records_number(records, "after_share", row->share.after);
	records_number(records, "share_low", row->share.low);
	records_number(records, "share_high", row->share.high);
	records_bool(records, "share_significant", row->share.significant);
	records_end_row(records);
}

void comparison_record_run(const struct compared_run *run, struct json *json)
{
	json_string(json, "profile", run->title);
	json_number(json, "total", run->amount);
	json_number(json, "samples", run->has_sample_count ? (double)run->samples : NAN);
	json_number(json, "elapsed_seconds", run->elapsed_seconds);
	json_unsigned(json, "threads", run->threads);
	json_unsigned(json, "working_threads", run->working_threads);
	json_unsigned(json, "ranks", run->ranks);
	json_unsigned(json, "lost_samples", run->lost_samples);
	json_bool(json, "finished", run->finished);
	json_string(json, "flaws", run->flaws);
	json_number(json, "complete_stacks", run->complete_stacks);
	json_number(json, "named", run->named);
}

static void write_json_head(const struct page *page, struct records *records)
{
	const struct comparison *comparison = page->comparison;
	struct json *json = &records->json;
	json_string(json, "event", comparison->event);
	json_string(json, "unit", view_unit(&page->unit));
	json_string(json, "by", group_by_names[comparison->diff.by]);
	json_string(json, "cost", comparison->diff.compares_totals ? "total" : "self");
	json_bool(json, "has_verdict", !comparison->diff.lacks_verdict);
	json_begin_object(json, "whole");
	comparison_record_amount(records, comparison->diff.whole.amount);
	json_end_object(json);
	json_begin_array(json, "runs");
	vec_each(run, &comparison->runs) {
		records_begin_line(json);
		comparison_record_run(run, json);
		json_string(json, "side", side_names[run->side]);
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *comparison_write(const struct comparison *comparison,
			       const struct comparison_options *options, FILE *stream, FILE *aside)
{
	if (comparison->is_of_scaling)
		return comparison_write_scaling(comparison, options, stream, aside);
	struct page page = {.comparison = comparison,
			    .options = options,
			    .unit = {.event.unit = comparison->unit}};
	if (options->format == REPORT_TEXT)
		return write_text(&page, stream);
	SCOPED(records_fini) struct records records = {0};
	records_init(&records, options->format, stream);
	if (options->format == REPORT_JSON)
		write_json_head(&page, &records);
	if (records_begin_rows(&records))
		record_row(&records, &comparison->diff.whole, comparison->is_of_counts);
	vec_each(row, &comparison->diff.rows)
		if (page_shows(&page, row))
			record_row(&records, row, comparison->is_of_counts);
	TRY(records_end(&records));
	if (options->format == REPORT_CSV && fflush(stream) == 0)
		write_runs(&page, aside, (struct text_style){.width = options->style.width});
	return NULL;
}
