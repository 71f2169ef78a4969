#include "analysis/calls/waits.h"
#include "report/shapes/balance.h"
#include "report/wait_tables.h"

enum { MAX_WAITS_SHOWN = 10 };

static void add_rows(const struct report_context *report, const struct balance *balance,
		     struct table *table)
{
	bool is_code = group_by_is_code(report->options->by), wall = report->quality.has_wall_time;
	table_add_column(table, is_code ? "Self" : "Share", CELL_FIGURE);
	table_add_column(table, amount_title(report->view), CELL_FIGURE);
	if (is_code)
		table_add_column(table, "Total", CELL_FIGURE);
	if (wall) {
		table_add_optional_column(table, "Running", CELL_FIGURE,
					  is_code ? COLUMN_DETAIL : COLUMN_NEEDED);
		table_add_optional_column(table, "Blocked", CELL_FIGURE, COLUMN_STATISTIC);
	}
	if (wall && !is_code)
		table_add_column(table, "Runnable", CELL_FIGURE);
	balance_add_columns(report, balance, table);
	report_add_group_columns(report, table);
	vec_each(row, &report->flat.rows) {
		report_add_share(report, table, row->self.weight, true);
		report_add_amount(report, table, row->self.weight);
		if (is_code)
			report_add_share(report, table, row->total.weight, false);
		if (wall) {
			report_add_amount(report, table,
					  row->total.weight - row->total.blocked - row->runnable);
			report_add_amount(report, table, row->total.blocked);
		}
		if (wall && !is_code)
			report_add_amount(report, table, row->runnable);
		balance_add_cells(report, balance, table, row->group);
		report_add_group(report, table, TONE_PLAIN, NULL, row->group, NULL);
	}
}

static struct error *write_folded_notes(const struct report_context *report)
{
	const struct profile *profile = report->view->profile;
	SCOPED(id_map_fini) struct id_map said = {0};
	vec_each(row, &report->flat.rows) {
		const struct group *group = flat_group(&report->flat, row->group);
		const struct profile_function *function = report_function(report, group);
		if (!(function->flags & PROFILE_FUNCTION_FOLDED) ||
		    id_map_get(&said, function->name) != NO_INDEX)
			continue;
		if (!id_map_set(&said, function->name, 0))
			return error_no_memory();
		const char *aliases = profile_text(profile, function->aliases);
		size_t first = strcspn(aliases, "\n");
		paragraph_write(
			report->stream, report->options->style, NULL,
			"[folded] %s shares its code with %.*s%s (identical functions, or aliases)",
			group->name, (int)first, aliases, aliases[first] ? " and others" : "");
	}
	return NULL;
}

static struct error *write_text(struct report_context *report, const struct balance *balance,
				const struct wait_sites *sites)
{
	TRY(balance_write_split(report, balance));
	balance_drop_mpi_rows(report, balance);
	uint32_t dropped;
	uint64_t rest = report_trim_rows(report, &dropped);
	SCOPED(table_fini) struct table table = {0};
	add_rows(report, balance, &table);
	TRY(table_write(&table, report->stream, report->options->style));
	if (dropped && !report->is_summary)
		paragraph_write(
			report->stream, report->options->style, NULL,
			"... and %s more row%s, with %.1f%% of the self time; --threshold 0 lists all",
			figure_count(dropped).text, plural(dropped),
			100 * report_share(report, rest));
	report_explain_unnamed(report, &table);
	if (!report->is_summary)
		TRY(write_folded_notes(report));
	TRY(balance_write_mpi_calls(report, balance));
	struct wait_table_limits limits = {.least_weight = report_least_weight(report),
					   .rows = report->options->threshold > 0 ? MAX_WAITS_SHOWN
										  : UINT32_MAX};
	return wait_tables_write(report->view, sites, limits, report->stream,
				 report->options->style);
}

static void write_waits_json(struct report_context *report, const wait_list *waits)
{
	static const struct group nobody;
	struct json *json = &report->records.json;
	json_begin_array(json, "waits");
	vec_each(wait, waits) {
		const struct group *waiter = wait->waiter == NO_INDEX
						     ? &nobody
						     : flat_group(&report->flat, wait->waiter);
		records_begin_line(json);
		json_string(json, "syscall", wait->call);
		json_string(json, "name", waiter->name);
		json_string(json, "module", waiter->module);
		json_string(json, "file", waiter->file);
		json_number(json, "line", waiter->line ? (double)waiter->line : NAN);
		json_number(json, "blocked", view_amount(report->view, wait->blocked));
		json_end_object(json);
	}
	json_end_array(json);
}

static void record(struct report_context *report, const struct balance *balance,
		   const struct flat_row *row)
{
	records_begin_row(&report->records);
	report_record_row(report, row);
	if (report->quality.has_wall_time)
		records_number(&report->records, "runnable",
			       view_amount(report->view, row->runnable));
	balance_record_row(report, balance, row->group);
	records_end_row(&report->records);
}

struct error *report_write_flat(struct report_context *report)
{
	const struct report_options *options = report->options;
	SCOPED(vec_fini) wait_list waits = {0};
	SCOPED(wait_sites_fini) struct wait_sites sites = {0};
	bool has_waits = options->by <= GROUP_BY_LINE && !report->is_summary;
	if (has_waits && report->flat.whole.blocked && options->format == REPORT_JSON)
		TRY(waits_find(&report->flat.tree, &waits));
	if (has_waits && options->format != REPORT_CSV)
		TRY(wait_sites_find(report->view, &sites));
	SCOPED(balance_fini) struct balance balance = {0};
	if (!report->is_summary)
		TRY(balance_init(&balance, report->view, &report->flat, options->across));
	if (options->order == REPORT_BY_TOTAL)
		flat_sort_by_total(&report->flat);
	if (options->lists_unsampled)
		TRY(flat_add_unsampled(&report->flat, report->view));
	if (options->format == REPORT_TEXT)
		return write_text(report, &balance, &sites);

	if (options->format == REPORT_JSON)
		balance_write_json(report, &balance);
	if (options->format == REPORT_JSON && waits.count)
		write_waits_json(report, &waits);
	struct json *json = &report->records.json;
	wait_tables_write_json(report->view, "wait_sites", &sites.sites, UINT32_MAX, json);
	wait_tables_write_json(report->view, "io", &sites.files, UINT32_MAX, json);
	uint32_t dropped;
	report_trim_rows(report, &dropped);
	if (records_begin_rows(&report->records))
		record(report, &balance, &(struct flat_row){.group = NO_INDEX});
	vec_each(row, &report->flat.rows)
		record(report, &balance, row);
	return NULL;
}
