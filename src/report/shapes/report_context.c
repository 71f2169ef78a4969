#include "report/shapes/report_context.h"

#include "base/text/text.h"

uint64_t report_least_weight(const struct report_context *report)
{
	// The margin keeps a row of exactly 10% at a threshold of 10.
	double least =
		ceil(report->options->threshold * (double)report->flat.whole.weight * (1 - 1e-12));
	return least < 0x1p64 ? (uint64_t)least : UINT64_MAX;
}

uint64_t report_trim_rows(struct report_context *report, uint32_t *dropped)
{
	uint64_t least = report_least_weight(report), limit = report->options->limit, rest = 0;
	uint32_t kept = 0;
	*dropped = 0;
	vec_each(row, &report->flat.rows) {
		if (flat_group(&report->flat, row->group)->kind == GROUP_GAP &&
		    cost_is_zero(row->self))
			continue;
		if (row->total.weight >= least && (!limit || kept < limit)) {
			report->flat.rows.items[kept++] = *row;
		} else {
			rest += row->self.weight;
			++*dropped;
		}
	}
	report->flat.rows.count = kept;
	return rest;
}

void report_add_share(const struct report_context *report, struct table *table, uint64_t weight,
		      bool shows_heat)
{
	double share = report_share(report, weight);
	enum tone tone = shows_heat ? tone_of_share(share) : TONE_PLAIN;
	table_add(table, weight ? tone : TONE_FAINT, figure_percent(share).text);
}

void report_add_amount(const struct report_context *report, struct table *table, uint64_t weight)
{
	struct figure amount = figure_amount(report->view, view_amount(report->view, weight));
	table_add(table, weight ? TONE_PLAIN : TONE_FAINT, weight ? amount.text : "-");
}

void report_add_group_columns(const struct report_context *report, struct table *table)
{
	static const struct {
		const char *head;
		enum cell_kind kind;
	} columns[][3] = {
		[GROUP_BY_FUNCTION] = {{"Function", CELL_NAME},
				       {"Source", CELL_PATH},
				       {"Module", CELL_WORDS}},
		[GROUP_BY_LINE] = {{"Function", CELL_NAME},
				   {"Line", CELL_PATH},
				   {"Module", CELL_WORDS}},
		[GROUP_BY_FILE] = {{"File", CELL_NAME}, {"Folder", CELL_PATH}},
		[GROUP_BY_MODULE] = {{"Module", CELL_NAME}, {"Path", CELL_PATH}},
		[GROUP_BY_THREAD] = {{"Thread", CELL_NAME},
				     {"TID", CELL_FIGURE},
				     {"PID", CELL_FIGURE}},
		[GROUP_BY_PROCESS] = {{"Process", CELL_NAME},
				      {"PID", CELL_FIGURE},
				      {"Command", CELL_WORDS}},
		[GROUP_BY_RANK] = {{"Rank", CELL_NAME}},
	};
	for (size_t i = 0; i < 3 && columns[report->options->by][i].head; i++)
		table_add_column(table, columns[report->options->by][i].head,
				 columns[report->options->by][i].kind);
}

static void add_id(struct table *table, uint32_t id)
{
	char text[16];
	snprintf(text, sizeof(text), "%u", id);
	table_add(table, TONE_FAINT, text);
}

const struct profile_function *report_function(const struct report_context *report,
					       const struct group *group)
{
	static const struct profile_function none;
	bool has_one = report->options->by <= GROUP_BY_LINE && group->row != NO_INDEX;
	return has_one ? &report->view->profile->functions.items[group->row] : &none;
}

static void add_details(const struct report_context *report, struct table *table,
			const struct group *group)
{
	const struct profile *profile = report->view->profile;
	bool is_real = group->kind == GROUP_REAL;
	switch (report->options->by) {
	case GROUP_BY_FUNCTION:
		table_add_source(table, TONE_FAINT, group->file, group->line);
		table_add(table, TONE_FAINT, is_real ? group->module : NULL);
		break;
	case GROUP_BY_LINE:
		if (group->line)
			table_add_source(table, TONE_PLAIN, group->file, group->line);
		else
			table_add(table, TONE_FAINT, is_real ? "(no line)" : NULL);
		table_add(table, TONE_FAINT, is_real ? group->module : NULL);
		break;
	case GROUP_BY_FILE: {
		const char *file = group->file ?: "";
		AUTO(free) char *folder = strndup(file, text_base_name(file) - file);
		table->texts.failed |= !folder;
		table_add(table, TONE_FAINT, folder);
		break;
	}
	case GROUP_BY_MODULE:
		table_add(table, TONE_FAINT,
			  is_real ? profile_text(profile, profile->modules.items[group->row].path)
				  : NULL);
		break;
	case GROUP_BY_THREAD:
		add_id(table, profile->threads.items[group->row].tid);
		add_id(table,
		       profile->processes.items[profile->threads.items[group->row].process].pid);
		break;
	case GROUP_BY_PROCESS:
		add_id(table, profile->processes.items[group->row].pid);
		table_add(table, TONE_FAINT,
			  profile_text(profile, profile->processes.items[group->row].command_line));
		break;
	case GROUP_BY_RANK:
		break;
	}
}

void report_add_group(const struct report_context *report, struct table *table, enum tone tone,
		      const char *prefix, uint32_t row, const char *suffix)
{
	const struct group *group = flat_group(&report->flat, row);
	bool is_file = report->options->by == GROUP_BY_FILE && group->file;
	char marks[96];
	snprintf(marks, sizeof(marks), "%s%s",
		 report_function(report, group)->flags & PROFILE_FUNCTION_FOLDED ? " [folded]" : "",
		 suffix ?: "");
	table_add_framed(table, tone, prefix, is_file ? text_base_name(group->file) : group->name,
			 marks);
	add_details(report, table, group);
}

const char *report_call_marks(uint8_t flags)
{
	if (flags & CALL_INFERRED)
		return flags & CALL_INLINED ? " [partly inlined, inferred]" : " [inferred]";
	if (flags & CALL_INLINED)
		return flags & CALL_REAL ? " [partly inlined]" : " [inlined]";
	return "";
}

static void record_string(struct report_context *report, const char *key, profile_string string)
{
	records_text(&report->records, key,
		     string ? profile_text(report->view->profile, string) : NULL);
}

static void record_process(struct report_context *report, uint32_t row)
{
	struct profile_process process = {0};
	if (row != NO_INDEX)
		process = report->view->profile->processes.items[row];
	records_number(&report->records, "pid", process.pid);
	records_number(&report->records, "rank",
		       process.rank == NO_INDEX ? NAN : (double)process.rank);
	record_string(report, "host", process.host);
	if (report->options->by == GROUP_BY_PROCESS)
		record_string(report, "command", process.command_line);
}

static void record_details(struct report_context *report, const struct group *group)
{
	const struct profile *profile = report->view->profile;
	bool has_row = group->row != NO_INDEX;
	switch (report->options->by) {
	case GROUP_BY_FUNCTION:
		record_string(report, "aliases", report_function(report, group)->aliases);
		records_bool(&report->records, "folded",
			     report_function(report, group)->flags & PROFILE_FUNCTION_FOLDED);
		break;
	case GROUP_BY_MODULE:
		record_string(report, "path",
			      has_row ? profile->modules.items[group->row].path : 0);
		record_string(report, "build_id",
			      has_row ? profile->modules.items[group->row].build_id : 0);
		break;
	case GROUP_BY_THREAD:
		records_number(&report->records, "tid",
			       has_row ? profile->threads.items[group->row].tid : 0);
		record_process(report,
			       has_row ? profile->threads.items[group->row].process : NO_INDEX);
		break;
	case GROUP_BY_PROCESS:
		record_process(report, group->row);
		break;
	case GROUP_BY_RANK:
		records_number(&report->records, "rank", has_row ? (double)group->row : NAN);
		break;
	default:
		break;
	}
}

void report_record_cost(struct report_context *report, const struct group *group, struct cost self,
			struct cost total)
{
	struct records *records = &report->records;
	records_text(records, "name", group->name);
	records_text(records, "module", group->module);
	records_text(records, "file", group->file);
	records_number(records, "line", group->line ? (double)group->line : NAN);
	records_number(records, "self_samples", (double)self.samples);
	records_number(records, "self", view_amount(report->view, self.weight));
	records_number(records, "total", view_amount(report->view, total.weight));
	records_number(records, "blocked", view_amount(report->view, total.blocked));
	records_number(records, "self_share", report_share(report, self.weight));
	records_number(records, "total_share", report_share(report, total.weight));
	records_number(records, "total_samples", (double)total.samples);
}

void report_record_row(struct report_context *report, const struct flat_row *row)
{
	static const struct group dummy = {.row = NO_INDEX};
	const struct group *group =
		row->group == NO_INDEX ? &dummy : flat_group(&report->flat, row->group);
	report_record_cost(report, group, row->self, row->total);
	record_details(report, group);
}

void report_record_call(struct report_context *report, uint8_t flags)
{
	records_bool(&report->records, "inlined", flags & CALL_INLINED);
	records_bool(&report->records, "inferred", flags & CALL_INFERRED);
}
