#include "analysis/calls/waits.h"
#include "report/shapes/balance.h"

enum { MAX_WAITS_SHOWN = 10 };

static void add_rows(const struct sheet *sheet, const struct balance *balance, struct table *table)
{
	bool is_code = group_by_is_code(sheet->options->by), wall = sheet->quality.has_wall_time;
	table_add_column(table, is_code ? "Self" : "Share", CELL_FIGURE);
	table_add_column(table, view_is_timed(sheet->view) ? "Time" : "Count", CELL_FIGURE);
	if (is_code)
		table_add_column(table, "Total", CELL_FIGURE);
	if (wall) {
		table_add_column(table, "Running", CELL_FIGURE);
		table_add_column(table, "Blocked", CELL_FIGURE);
	}
	balance_add_columns(sheet, balance, table);
	sheet_add_group_columns(sheet, table);
	vec_each(row, &sheet->flat.rows) {
		sheet_add_share(sheet, table, row->self.weight, true);
		sheet_add_amount(sheet, table, row->self.weight);
		if (is_code)
			sheet_add_share(sheet, table, row->total.weight, false);
		if (wall) {
			sheet_add_amount(sheet, table, row->total.weight - row->total.blocked);
			sheet_add_amount(sheet, table, row->total.blocked);
		}
		balance_add_cells(sheet, balance, table, row->group);
		sheet_add_group(sheet, table, TONE_PLAIN, NULL, row->group, NULL);
	}
}

static struct error *write_waits_text(const struct sheet *sheet, const wait_list *waits)
{
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Share", CELL_FIGURE);
	table_add_column(&table, "Blocked", CELL_FIGURE);
	table_add_column(&table, "Waiting in", CELL_FIGURE);
	sheet_add_group_columns(sheet, &table);
	for (uint32_t i = 0; i < MIN(waits->count, MAX_WAITS_SHOWN); i++) {
		const struct wait *wait = &waits->items[i];
		if (wait->blocked < sheet_least_weight(sheet) || wait->waiter == NO_INDEX)
			continue;
		sheet_add_share(sheet, &table, wait->blocked, true);
		sheet_add_amount(sheet, &table, wait->blocked);
		table_add(&table, TONE_PLAIN, wait->call);
		sheet_add_group(sheet, &table, TONE_PLAIN, NULL, wait->waiter, NULL);
	}
	if (table.cells.count)
		fputc('\n', sheet->stream);
	return table_write(&table, sheet->stream, sheet->options->style);
}

static struct error *write_folded_notes(const struct sheet *sheet)
{
	const struct profile *profile = sheet->view->profile;
	SCOPED(id_map_fini) struct id_map said = {0};
	vec_each(row, &sheet->flat.rows) {
		const struct group *group = flat_group(&sheet->flat, row->group);
		const struct profile_function *function = sheet_function(sheet, group);
		if (!(function->flags & PROFILE_FUNCTION_FOLDED) ||
		    id_map_get(&said, function->name) != NO_INDEX)
			continue;
		if (!id_map_set(&said, function->name, 0))
			return error_no_memory();
		const char *aliases = profile_text(profile, function->aliases);
		size_t first = strcspn(aliases, "\n");
		paragraph_write(
			sheet->stream, sheet->options->style, NULL,
			"[folded] %s shares its code with %.*s%s (identical functions, or aliases)",
			group->name, (int)first, aliases, aliases[first] ? " and others" : "");
	}
	return NULL;
}

static struct error *write_text(struct sheet *sheet, const struct balance *balance,
				const wait_list *waits)
{
	TRY(balance_write_split(sheet, balance));
	balance_drop_mpi_rows(sheet, balance);
	uint32_t dropped;
	uint64_t rest = sheet_trim_rows(sheet, &dropped);
	SCOPED(table_fini) struct table table = {0};
	add_rows(sheet, balance, &table);
	TRY(table_write(&table, sheet->stream, sheet->options->style));
	if (dropped && !sheet->is_summary)
		paragraph_write(
			sheet->stream, sheet->options->style, NULL,
			"... and %s more row%s, with %.1f%% of the self time; --threshold 0 lists all",
			figure_count(dropped).text, plural(dropped),
			100 * sheet_share(sheet, rest));
	if (!sheet->is_summary)
		TRY(write_folded_notes(sheet));
	TRY(balance_write_mpi_calls(sheet, balance));
	return write_waits_text(sheet, waits);
}

static void write_waits_json(struct sheet *sheet, const wait_list *waits)
{
	static const struct group nobody;
	struct json *json = &sheet->records.json;
	json_begin_array(json, "waits");
	vec_each(wait, waits) {
		const struct group *waiter =
			wait->waiter == NO_INDEX ? &nobody : flat_group(&sheet->flat, wait->waiter);
		records_begin_line(json);
		json_string(json, "syscall", wait->call);
		json_string(json, "name", waiter->name);
		json_string(json, "module", waiter->module);
		json_string(json, "file", waiter->file);
		json_number(json, "line", waiter->line ? (double)waiter->line : NAN);
		json_number(json, "blocked", view_amount(sheet->view, wait->blocked));
		json_end_object(json);
	}
	json_end_array(json);
}

static void record(struct sheet *sheet, const struct balance *balance, const struct flat_row *row)
{
	records_begin_row(&sheet->records);
	sheet_record_row(sheet, row);
	balance_record_row(sheet, balance, row->group);
	records_end_row(&sheet->records);
}

struct error *sheet_write_flat(struct sheet *sheet)
{
	const struct report_options *options = sheet->options;
	SCOPED(vec_fini) wait_list waits = {0};
	if (sheet->flat.whole.blocked && options->by <= GROUP_BY_LINE && !sheet->is_summary)
		TRY(waits_find(&sheet->flat.tree, &waits));
	SCOPED(balance_fini) struct balance balance = {0};
	if (!sheet->is_summary)
		TRY(balance_init(&balance, sheet->view, &sheet->flat, options->across));
	if (options->order == REPORT_BY_TOTAL)
		flat_sort_by_total(&sheet->flat);
	if (options->lists_unsampled)
		TRY(flat_add_unsampled(&sheet->flat, sheet->view));
	if (options->format == REPORT_TEXT)
		return write_text(sheet, &balance, &waits);

	if (options->format == REPORT_JSON)
		balance_write_json(sheet, &balance);
	if (options->format == REPORT_JSON && waits.count)
		write_waits_json(sheet, &waits);
	uint32_t dropped;
	sheet_trim_rows(sheet, &dropped);
	if (records_begin_rows(&sheet->records))
		record(sheet, &balance, &(struct flat_row){NO_INDEX});
	vec_each(row, &sheet->flat.rows)
		record(sheet, &balance, row);
	return NULL;
}
