#include "base/text/text.h"
#include "report/comparison_page.h"
#include "report/text/table.h"

static const struct view in_seconds = {.event.unit = PROFILE_UNIT_NANOSECONDS};

static double loss_of(const struct diff_row *row)
{
	return row->amount.after - row->amount.before;
}

/* "4 threads", "2 ranks" or "8 threads in 2 ranks". */
static struct figure size_of(const struct scaling_step *step)
{
	if (step->ranks == step->threads)
		return figure_format("%u rank%s", step->ranks, plural(step->ranks));
	return step->ranks > 1 ? figure_format("%u threads in %u ranks", step->threads, step->ranks)
			       : figure_format("%u thread%s", step->threads, plural(step->threads));
}

PRINTF_LIKE(3, 4)
static void add_figure(struct table *table, enum tone tone, const char *format, ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	table->texts.failed |= !text;
	table_add(table, tone, text);
}

static bool step_has(const struct scaling_step *step, const struct compared_run *run)
{
	return scaling_step_has(step, &(struct scaling_run){.threads = run->working_threads,
							    .ranks = run->working_ranks});
}

static void add_step(const struct comparison *comparison, const struct scaling_step *step,
		     struct table *table)
{
	bool is_base = step == comparison->scaling.steps.items;
	table_add(table, TONE_PLAIN, figure_count(step->threads).text);
	table_add(table, TONE_PLAIN, step->ranks ? figure_count(step->ranks).text : NULL);
	table_add(table, TONE_PLAIN, figure_seconds(step->elapsed_seconds).text);
	add_figure(table, TONE_PLAIN, "%.2f", step->speedup);
	add_figure(table, TONE_PLAIN, "%.0f%%", 100 * step->efficiency);
	table_add(table, TONE_PLAIN,
		  is_base ? "-"
			  : comparison_signed_amount(&in_seconds, loss_of(&step->loss.whole)).text);
	const struct compared_run *run = comparison->runs.items;
	while (!step_has(step, run))
		run++;
	char more[32];
	snprintf(more, sizeof(more), " and %u more", step->runs - 1);
	table_add_framed(table, TONE_PLAIN, NULL, run->title, step->runs > 1 ? more : NULL);
}

static struct error *write_steps(const struct comparison *comparison, FILE *stream,
				 struct text_style style)
{
	SCOPED(table_fini) struct table table = {0};
	static const char *const heads[] = {"Threads",	"Ranks",      "Elapsed",
					    "Speed-up", "Efficiency", "Loss"};
	for (size_t i = 0; i < COUNT_OF(heads); i++)
		table_add_column(&table, heads[i], CELL_FIGURE);
	table_add_column(&table, "Profile", CELL_PATH);
	vec_each(step, &comparison->scaling.steps)
		add_step(comparison, step, &table);
	return table_write(&table, stream, style);
}

/* Adds the cells before the call path. */
static void add_loss(struct table *table, const struct scaling_step *step,
		     const struct diff_row *row, bool has_noise)
{
	struct estimate amount = row->amount;
	enum tone rest = amount.significant ? TONE_PLAIN : TONE_FAINT;
	enum tone tone = loss_of(row) > 0 ? TONE_HOT : TONE_GOOD;
	double whole = loss_of(&step->loss.whole);
	add_figure(table, amount.significant ? tone : rest, "%s%s",
		   has_noise && !amount.significant ? "~ " : "",
		   comparison_signed_amount(&in_seconds, loss_of(row)).text);
	if (whole > 0 && step->loss.whole.amount.significant)
		add_figure(table, rest, "%ld%%", lround(100 * loss_of(row) / whole));
	else
		table_add(table, rest, NULL);
	table_add(table, TONE_FAINT,
		  has_noise ? comparison_margin(&in_seconds, amount).text : NULL);
	table_add(table, rest, figure_seconds(amount.before).text);
	table_add(table, rest, figure_seconds(amount.after).text);
}

static void write_verdict(const struct scaling *scaling, const struct scaling_step *step,
			  FILE *stream, struct text_style style)
{
	struct estimate whole = step->loss.whole.amount;
	const char *verdict = whole.significant ? "significant" : "within the noise";
	paragraph_write(stream, style, "Loss", "%s on %s, against %s: %s%s%s%s",
			comparison_signed_amount(&in_seconds, loss_of(&step->loss.whole)).text,
			size_of(step).text, size_of(scaling->steps.items).text,
			step->loss.lacks_verdict ? "no verdict, since the noise is not known"
						 : verdict,
			step->loss.lacks_verdict ? "" : " (give or take ",
			step->loss.lacks_verdict ? "" : comparison_margin(&in_seconds, whole).text,
			step->loss.lacks_verdict ? "" : ")");
}

/* The least loss or gain that is shown, so that the limit keeps the largest of either. */
static double least_shown(const struct scaling_step *step, const struct comparison_options *options)
{
	double least = options->threshold * step->loss.whole.amount.after;
	if (!options->limit || step->loss.rows.count <= options->limit)
		return least;
	const struct diff_row *first = step->loss.rows.items, *last = vec_last(&step->loss.rows);
	double size = 0;
	for (uint64_t i = 0; i < options->limit; i++)
		size = fabs(loss_of(loss_of(first) >= -loss_of(last) ? first++ : last--));
	return fmax(least, size);
}

static struct error *write_losses(const struct scaling *scaling, const struct scaling_step *step,
				  const struct comparison_options *options, FILE *stream)
{
	fputc('\n', stream);
	write_verdict(scaling, step, stream, options->style);
	fputc('\n', stream);
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Loss", CELL_FIGURE);
	table_add_column(&table, "Share", CELL_FIGURE);
	table_add_optional_column(&table, "Noise", CELL_FIGURE, COLUMN_STATISTIC);
	table_add_optional_column(&table, "Base", CELL_FIGURE, COLUMN_DETAIL);
	table_add_optional_column(&table, "Now", CELL_FIGURE, COLUMN_DETAIL);
	table_add_column(&table, "Function < its callers", CELL_NAME);
	struct diff_row rest = {0};
	uint32_t hidden = 0;
	double least = least_shown(step, options);
	vec_each(row, &step->loss.rows) {
		if (fabs(loss_of(row)) < least) {
			rest.amount.before += row->amount.before;
			rest.amount.after += row->amount.after;
			hidden++;
			continue;
		}
		const struct scaling_part *part = &step->parts.items[row->part];
		const char *names[SCALING_MAX_PATH];
		scaling_part_names(scaling, part, names);
		add_loss(&table, step, row, !step->loss.lacks_verdict);
		table_add_chain(&table, row->amount.significant ? TONE_PLAIN : TONE_FAINT, NULL,
				names, part->length, '<', part->has_longer ? " < others" : NULL);
	}
	if (hidden) {
		add_loss(&table, step, &rest, false);
		add_figure(&table, TONE_FAINT, "(%s more)", figure_count(hidden).text);
	}
	return table_write(&table, stream, options->style);
}

static void write_runs(const struct comparison *comparison, FILE *stream, struct text_style style)
{
	vec_each(run, &comparison->runs)
		comparison_write_run(comparison, run, run == comparison->runs.items ? "Runs" : "",
				     stream, style);
}

static struct error *write_text(const struct comparison *comparison,
				const struct comparison_options *options, FILE *stream)
{
	const struct scaling *scaling = &comparison->scaling;
	TRY(write_steps(comparison, stream, options->style));
	for (uint32_t i = 1; i < scaling->steps.count; i++)
		TRY(write_losses(scaling, &scaling->steps.items[i], options, stream));
	fputc('\n', stream);
	paragraph_write(
		stream, options->style, NULL,
		"Loss is working threads times elapsed time, less that of the base. %s is the part that no sample covers: %s. ~ marks a loss within the noise.%s",
		SCALING_IDLE,
		comparison->has_wall_time
			? "threads had not begun, or had ended"
			: "threads slept, waited for a CPU or did not exist; record with --wall to see which",
		comparison->runs.count > scaling->steps.count
			? ""
			: " On a busy machine, give several runs of each size.");
	fputc('\n', stream);
	write_runs(comparison, stream, options->style);
	return NULL;
}

static void write_json_head(const struct comparison *comparison, struct records *records)
{
	struct json *json = &records->json;
	json_string(json, "event", comparison->event);
	json_string(json, "unit", view_unit(&in_seconds));
	json_bool(json, "has_verdict", !comparison->scaling.lacks_verdict);
	json_begin_array(json, "runs");
	vec_each(run, &comparison->runs) {
		records_begin_line(json);
		comparison_record_run(run, json);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "scaling");
	vec_each(step, &comparison->scaling.steps) {
		records_begin_line(json);
		json_unsigned(json, "threads", step->threads);
		json_unsigned(json, "ranks", step->ranks);
		json_unsigned(json, "runs", step->runs);
		json_number(json, "elapsed_seconds", step->elapsed_seconds);
		json_number(json, "speedup", step->speedup);
		json_number(json, "efficiency", step->efficiency);
		json_number(json, "loss", loss_of(&step->loss.whole));
		json_number(json, "low", step->loss.whole.amount.low);
		json_number(json, "high", step->loss.whole.amount.high);
		json_bool(json, "significant", step->loss.whole.amount.significant);
		json_end_object(json);
	}
	json_end_array(json);
}

/* From the outermost call: an array in JSON, and in CSV one cell. */
static void record_path(struct records *records, const char *const *names, uint32_t length)
{
	if (records->format == REPORT_JSON) {
		json_begin_array(&records->json, "path");
		while (length--)
			json_string(&records->json, NULL, names[length]);
		json_end_array(&records->json);
		return;
	}
	SCOPED(buffer_fini) struct buffer path = {0};
	while (length--) {
		buffer_put_text(&path, names[length]);
		buffer_put_text(&path, length ? ";" : "");
	}
	records_text(records, "path", buffer_text(&path));
	records->scratch.failed |= path.failed;
}

static void record_row(const struct scaling *scaling, const struct scaling_step *step,
		       const struct diff_row *row, const struct scaling_part *part,
		       struct records *records)
{
	const char *names[SCALING_MAX_PATH];
	scaling_part_names(scaling, part, names);
	records_begin_row(records);
	records_number(records, "threads", step->threads);
	records_number(records, "ranks", step->ranks);
	records_text(records, "name", row->name);
	records_text(records, "module", row->module);
	records_text(records, "file", row->file);
	records_number(records, "line", row->line ? (double)row->line : NAN);
	record_path(records, names, part->length);
	records_bool(records, "other_callers", part->has_longer);
	records_number(records, "loss", loss_of(row));
	comparison_record_amount(records, row->amount);
	records_end_row(records);
}

struct error *comparison_write_scaling(const struct comparison *comparison,
				       const struct comparison_options *options, FILE *stream,
				       FILE *aside)
{
	if (options->format == REPORT_TEXT)
		return write_text(comparison, options, stream);
	const struct scaling *scaling = &comparison->scaling;
	SCOPED(records_fini) struct records records = {0};
	records_init(&records, options->format, stream);
	if (options->format == REPORT_JSON)
		write_json_head(comparison, &records);
	if (records_begin_rows(&records))
		record_row(scaling, scaling->steps.items, &(struct diff_row){0},
			   &(struct scaling_part){0}, &records);
	vec_each(step, &scaling->steps)
		vec_each(row, &step->loss.rows)
			if (fabs(loss_of(row)) >=
			    options->threshold * step->loss.whole.amount.after)
				record_row(scaling, step, row, &step->parts.items[row->part],
					   &records);
	TRY(records_end(&records));
	if (options->format != REPORT_CSV || fflush(stream) != 0)
		return NULL;
	struct text_style plain = {.width = options->style.width};
	write_runs(comparison, aside, plain);
	return write_steps(comparison, aside, plain);
}
