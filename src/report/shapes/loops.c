#include "base/text/text.h"
#include "report/loop_text.h"
#include "report/shapes/report_context.h"

/* Below this share, unread code is not worth a line. */
#define LEAST_UNREAD 0.005

enum { DEEPEST_INDENT = 8 };

struct loop_row {
	const struct loop *loop;
	uint64_t first_key, second_key; // the larger come first
	uint32_t nest;			// its outermost loop, in text
};

struct loop_report {
	struct report_context *report;
	struct loops loops;
	VEC(struct loop_row) rows;
	uint32_t dropped;
	uint64_t dropped_weight;
};

static void loop_report_fini(struct loop_report *out)
{
	loops_fini(&out->loops);
	vec_fini(&out->rows);
}

static int compare_rows(const void *left, const void *right)
{
	const struct loop_row *a = left, *b = right;
	return COMPARE(b->first_key, a->first_key)   ?:
	       COMPARE(b->second_key, a->second_key) ?:
	       COMPARE(a->nest, b->nest)	     ?:
						       COMPARE(a->loop, b->loop);
}

static struct error *choose_rows(struct loop_report *out)
{
	const struct report_options *options = out->report->options;
	bool by_total = options->order == REPORT_BY_TOTAL;
	vec_each(loop, &out->loops.list) {
		struct loop_row row = {
			.loop = loop,
			.first_key = by_total ? loop->total.weight : loop->self.weight,
			.second_key = by_total ? ~loop->self.weight : loop->total.weight};
		if (!cost_is_zero(loop->total) && !vec_push(&out->rows, row))
			return error_no_memory();
	}
	vec_sort(&out->rows, compare_rows);
	uint64_t least = report_least_weight(out->report);
	uint32_t kept = 0;
	vec_each(row, &out->rows) {
		if (row->loop->total.weight >= least &&
		    (!options->limit || kept < options->limit)) {
			out->rows.items[kept++] = *row;
		} else {
			out->dropped++;
			out->dropped_weight += row->loop->self.weight;
		}
	}
	out->rows.count = kept;
	return NULL;
}

/* For people a nest stays together, in the order of its lines, where its hottest loop belongs. */
static struct error *gather_nests(struct loop_report *out)
{
	const struct loop *all = out->loops.list.items;
	SCOPED(id_map_fini) struct id_map ranks = {0};
	vec_each(row, &out->rows) {
		uint32_t outermost = row->loop - all;
		while (all[outermost].parent != NO_INDEX)
			outermost = all[outermost].parent;
		if (id_map_get(&ranks, outermost) == NO_INDEX &&
		    !id_map_set(&ranks, outermost, ranks.entries.count))
			return error_no_memory();
		*row = (struct loop_row){.loop = row->loop, .nest = id_map_get(&ranks, outermost)};
	}
	vec_sort(&out->rows, compare_rows);
	return NULL;
}

static void add_work(struct table *table, enum tone tone, const struct loop *loop, double share)
{
	char text[16];
	snprintf(text, sizeof(text), "%.0f%%", 100 * share);
	table_add(table, share > 0 ? tone : TONE_FAINT, loop->self.weight ? text : "-");
}

static void add_row(const struct report_context *report, struct table *table,
		    const struct loop *loop)
{
	const struct group *function = flat_group(&report->flat, loop->function);
	report_add_share(report, table, loop->self.weight, true);
	report_add_amount(report, table, loop->self.weight);
	report_add_share(report, table, loop->total.weight, false);
	add_work(table, TONE_PLAIN, loop, loop_scalar_share(loop));
	add_work(table, TONE_GOOD, loop, loop_vector_share(loop));
	table_add(table, TONE_PLAIN,
		  loop->vector_bits ? figure_count(loop->vector_bits).text : NULL);
	table_add(table, TONE_FAINT, figure_count(loop->depth).text);
	char indent[2 * DEEPEST_INDENT + 1], lines[sizeof(struct figure) + 1];
	snprintf(indent, sizeof(indent), "%*s", 2 * (int)MIN(loop->depth - 1, DEEPEST_INDENT), "");
	snprintf(lines, sizeof(lines), "%s%s", loop->file ? ":" : "", loop_extent(loop).text);
	table_add_framed(table, TONE_PLAIN, indent, text_base_name(loop->file ?: ""), lines);
	table_add_framed(table, TONE_PLAIN, NULL, function->name,
			 loop->is_unoptimised ? " [unoptimised]" : NULL);
	table_add(table, TONE_FAINT, function->module);
}

static void write_rest(const struct loop_report *out)
{
	const struct report_context *report = out->report;
	struct text_style style = report->options->style;
	if (out->dropped)
		paragraph_write(
			report->stream, style, NULL,
			"... and %s more loop%s, with %.1f%% of the self time; --threshold 0 lists all",
			figure_count(out->dropped).text, plural(out->dropped),
			100 * report_share(report, out->dropped_weight));
	else if (!out->rows.count)
		paragraph_write(report->stream, style, NULL, "No sample is known to be in a loop.");
	if (out->loops.outside_weight)
		paragraph_write(
			report->stream, style, NULL,
			"%s is in code outside the loops of its own function.",
			figure_percent(report_share(report, out->loops.outside_weight)).text);
	double unread = report_share(report, out->loops.unread_weight);
	if (unread >= LEAST_UNREAD)
		paragraph_write(
			report->stream, style, NULL,
			"%s is in code whose loops are unknown, since it could not be read; "
			"report where the program's files are, or record again with "
			"'sonde record'.",
			figure_percent(unread).text);
}

static struct error *write_text(struct loop_report *out)
{
	const struct report_context *report = out->report;
	TRY(gather_nests(out));
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Self", CELL_FIGURE);
	table_add_column(&table, amount_title(report->view), CELL_FIGURE);
	table_add_column(&table, "Total", CELL_FIGURE);
	table_add_column(&table, "Scalar", CELL_FIGURE);
	table_add_column(&table, "Vector", CELL_FIGURE);
	table_add_column(&table, "Bits", CELL_FIGURE);
	table_add_column(&table, "Depth", CELL_FIGURE);
	table_add_column(&table, "Loop", CELL_PATH);
	table_add_column(&table, "Function", CELL_NAME);
	table_add_column(&table, "Module", CELL_WORDS);
	vec_each(row, &out->rows)
		add_row(report, &table, row->loop);
	TRY(table_write(&table, report->stream, report->options->style));
	write_rest(out);
	return NULL;
}

/* In hexadecimal, since a number of JSON cannot hold every address. */
static void record_address(struct records *records, const char *key, uint64_t address)
{
	char text[24];
	snprintf(text, sizeof(text), "%#llx", (unsigned long long)address);
	records_text(records, key, address ? text : NULL);
}

static void record(struct report_context *report, const struct loop *loop,
		   const struct group *function)
{
	struct records *records = &report->records;
	struct group place = *function;
	place.file = loop->file;
	place.line = loop->line;
	records_begin_row(records);
	report_record_cost(report, &place, loop->self, loop->total);
	records_number(records, "end_line", loop->line ? (double)loop->end_line : NAN);
	record_address(records, "address", loop->address);
	record_address(records, "end_address", loop->end_address);
	records_number(records, "depth", loop->depth);
	records_bool(records, "innermost", loop->is_innermost);
	records_number(records, "scalar_share", loop_scalar_share(loop));
	records_number(records, "vector_share", loop_vector_share(loop));
	records_number(records, "vector_bits", loop->vector_bits);
	records_bool(records, "unoptimised", loop->is_unoptimised);
	records_end_row(records);
}

struct error *report_write_loops(struct report_context *report)
{
	SCOPED(loop_report_fini) struct loop_report out = {.report = report};
	TRY(loops_init(&out.loops, report->view, &report->flat.tree.groups));
	TRY(choose_rows(&out));
	if (report->options->format == REPORT_TEXT)
		return write_text(&out);
	if (report->options->format == REPORT_JSON) {
		struct json *json = &report->records.json;
		json_number(json, "outside_share", report_share(report, out.loops.outside_weight));
		json_number(json, "unread_share", report_share(report, out.loops.unread_weight));
	}
	if (records_begin_rows(&report->records))
		record(report, &(struct loop){0}, &(struct group){0});
	vec_each(row, &out.rows)
		record(report, row->loop, flat_group(&report->flat, row->loop->function));
	return NULL;
}
