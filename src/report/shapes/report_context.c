#include "report/shapes/report_context.h"

#include "analysis/calls/startup.h"
#include "analysis/source/frame_kinds.h"
#include "base/parallel.h"
#include "base/text/text.h"

#define UNNAMED_MARK " [+unnamed]"

enum { NOTABLE_FROM_ONE_IN = 200 };

uint64_t report_least_weight(const struct report_context *report)
{
	// The margin keeps a row of exactly 10% at a threshold of 10.
	double least =
		ceil(report->options->threshold * (double)report->flat.whole.weight * (1 - 1e-12));
	return least < 0x1p64 ? (uint64_t)least : UINT64_MAX;
}

static struct error *find_startup(struct report_context *report)
{
	const struct report_options *options = report->options;
	if (options->format != REPORT_TEXT || options->lists_all_frames ||
	    !group_by_is_function(options->by))
		return NULL;
	return startup_find(&report->flat.tree, report->view->profile, &report->is_startup);
}

void report_context_fini(struct report_context *report)
{
	quality_fini(&report->quality);
	flat_fini(&report->flat);
	arcs_fini(&report->arcs);
	free(report->is_startup);
	records_fini(&report->records);
}

static struct error *analyse(void *context, size_t item)
{
	struct report_context *report = context;
	enum group_by by = report->options->by;
	if (item)
		return quality_init(&report->quality, report->view);
	return report->options->shape == REPORT_GRAPH
		       ? arcs_init(&report->arcs, &report->flat, report->view, by)
		       : flat_init(&report->flat, report->view, by);
}

struct error *report_context_analyse(struct report_context *report)
{
	return parallel_try(2, analyse, report) ?: find_startup(report);
}

bool report_hides_startup(const struct report_context *report, uint32_t group, struct cost self)
{
	uint64_t notable = report->flat.whole.weight / NOTABLE_FROM_ONE_IN;
	return report->is_startup && report->is_startup[group] &&
	       (!self.weight || self.weight < MIN(report_least_weight(report), notable));
}

/* An address in a library that only passes time on tells a reader nothing. */
static bool is_unnamed_caller(const struct report_context *report, const struct flat_row *row)
{
	const struct group *group = flat_group(&report->flat, row->group);
	return report->is_startup && !row->self.weight &&
	       report_function(report, group)->flags & PROFILE_FUNCTION_UNNAMED &&
	       module_is_library(group->module);
}

bool report_hides_caller(const struct report_context *report, const struct flat_row *row)
{
	return cost_is_zero(row->self) &&
	       (report_hides_startup(report, row->group, row->self) ||
		flat_group(&report->flat, row->group)->kind == GROUP_GAP);
}

uint64_t report_trim_rows(struct report_context *report, uint32_t *dropped)
{
	uint64_t least = report_least_weight(report), limit = report->options->limit, rest = 0;
	uint32_t kept = 0;
	*dropped = 0;
	vec_each(row, &report->flat.rows) {
		if (report_hides_caller(report, row))
			continue;
		if (!report_hides_startup(report, row->group, row->self) &&
		    !is_unnamed_caller(report, row) && row->total.weight >= least &&
		    (!limit || kept < limit)) {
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

/* A row needs its line, but a function can do without its source, and any code without its module.
 */
static enum column_need need_of(enum group_by by, size_t column)
{
	if (by == GROUP_BY_FUNCTION && column == 1)
		return COLUMN_HELPFUL;
	return group_by_is_code(by) && column == 2 ? COLUMN_SPARE : COLUMN_NEEDED;
}

void report_add_group_columns(const struct report_context *report, struct table *table)
{
	static const struct {
		const char *head;
		enum cell_kind kind;
	} columns[][4] = {
		[GROUP_BY_FUNCTION] = {{"Function", CELL_NAME},
				       {"Source", CELL_PATH},
				       {"Module", CELL_WORDS}},
		[GROUP_BY_LINE] = {{"Function", CELL_NAME},
				   {"Line", CELL_PATH},
				   {"Module", CELL_WORDS}},
		[GROUP_BY_FILE] = {{"File", CELL_NAME}, {"Folder", CELL_PATH}},
		[GROUP_BY_MODULE] = {{"Module", CELL_NAME}, {"Path", CELL_PATH}},
		[GROUP_BY_THREAD] = {{"Thread", CELL_NAME},
				     {"Rank", CELL_FIGURE},
				     {"TID", CELL_FIGURE},
				     {"PID", CELL_FIGURE}},
		[GROUP_BY_PROCESS] = {{"Process", CELL_NAME},
				      {"Rank", CELL_FIGURE},
				      {"PID", CELL_FIGURE},
				      {"Command", CELL_WORDS}},
		[GROUP_BY_RANK] = {{"Rank", CELL_NAME}},
		[GROUP_BY_COMMAND] = {{"Command", CELL_NAME}, {"Processes", CELL_FIGURE}},
	};
	for (size_t i = 0; i < COUNT_OF(*columns) && columns[report->options->by][i].head; i++)
		table_add_optional_column(table, columns[report->options->by][i].head,
					  columns[report->options->by][i].kind,
					  need_of(report->options->by, i));
}

static void add_id(struct table *table, uint32_t id)
{
	char text[16];
	snprintf(text, sizeof(text), "%u", id);
	table_add(table, TONE_FAINT, text);
}

static void add_rank(struct table *table, const struct profile *profile, uint32_t process)
{
	uint32_t rank = profile->processes.items[process].rank;
	if (rank == NO_INDEX)
		table_add(table, TONE_FAINT, NULL);
	else
		add_id(table, rank);
}

const struct profile_function *report_function(const struct report_context *report,
					       const struct group *group)
{
	static const struct profile_function none;
	bool has_one = report->options->by <= GROUP_BY_LINE && group->row != NO_INDEX;
	return has_one ? &report->view->profile->functions.items[group->row] : &none;
}

static uint32_t process_count(const struct report_context *report, const struct group *command)
{
	return report->flat.process_counts[command - report->flat.tree.groups.list.items];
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
		add_rank(table, profile, profile->threads.items[group->row].process);
		add_id(table, profile->threads.items[group->row].tid);
		add_id(table,
		       profile->processes.items[profile->threads.items[group->row].process].pid);
		break;
	case GROUP_BY_PROCESS:
		add_rank(table, profile, group->row);
		add_id(table, profile->processes.items[group->row].pid);
		table_add(table, TONE_FAINT,
			  profile_text(profile, profile->processes.items[group->row].command_line));
		break;
	case GROUP_BY_RANK:
		break;
	case GROUP_BY_COMMAND:
		table_add(table, TONE_PLAIN, figure_count(process_count(report, group)).text);
		break;
	}
}

void report_add_group(const struct report_context *report, struct table *table, enum tone tone,
		      const char *prefix, uint32_t row, const char *suffix)
{
	const struct group *group = flat_group(&report->flat, row);
	bool is_file = report->options->by == GROUP_BY_FILE && group->file;
	const bool *has_unnamed = report->flat.tree.has_unnamed;
	char marks[112];
	snprintf(marks, sizeof(marks), "%s%s%s",
		 has_unnamed && has_unnamed[row] ? UNNAMED_MARK : "",
		 report_function(report, group)->flags & PROFILE_FUNCTION_FOLDED ? " [folded]" : "",
		 suffix ?: "");
	table_add_framed(table, tone, prefix, is_file ? text_base_name(group->file) : group->name,
			 marks);
	add_details(report, table, group);
}

void report_explain_unnamed(const struct report_context *report, const struct table *table)
{
	if (report->flat.tree.has_unnamed && table_has_suffix(table, UNNAMED_MARK))
		paragraph_write(
			report->stream, report->options->style, NULL,
			"%s includes its unnamed callees in the same module; --native lists them",
			&UNNAMED_MARK[1]);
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
	case GROUP_BY_COMMAND:
		records_number(&report->records, "processes",
			       has_row ? process_count(report, group) : 0);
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
