/* What the shapes of `sonde report` share. */
#pragma once

#include "analysis/calls/arcs.h"
#include "analysis/quality/quality.h"
#include "report/report.h"
#include "report/text/table.h"

/* A report in the making. */
struct report_context {
	const struct view *view;
	const struct report_options *options;
	FILE *stream;
	struct quality quality;
	struct flat flat;
	struct arcs arcs;	// for a graph
	struct records records; // unless the format is text
	bool is_summary;
	bool *is_startup; // by group; NULL if such rows are shown like any other
};

/* Fills in the rest of a report that has its view and options. */
MUST_USE struct error *report_context_analyse(struct report_context *report);
void report_context_fini(struct report_context *report);

/* Each shape writes its own part: between head and quality, or after the latter in JSON. */
struct error *report_write_flat(struct report_context *report);
struct error *report_write_graph(struct report_context *report);
struct error *report_write_tree(struct report_context *report);
struct error *report_write_loops(struct report_context *report);
struct error *report_write_phases(struct report_context *report);

static inline double report_share(const struct report_context *report, uint64_t weight)
{
	return share_of(weight, report->flat.whole.weight);
}

/* The least weight that reaches the threshold. */
uint64_t report_least_weight(const struct report_context *report);

/* Whether a row is of start-up code, and has too little self cost to be shown for that. */
bool report_hides_startup(const struct report_context *report, uint32_t group, struct cost self);

/* Whether a flat row only stands above others, and says nothing itself. */
bool report_hides_caller(const struct report_context *report, const struct flat_row *row);

/* Drops the flat rows that are not to be shown, and returns the sum of their self weights. */
uint64_t report_trim_rows(struct report_context *report, uint32_t *dropped);

void report_add_share(const struct report_context *report, struct table *table, uint64_t weight,
		      bool shows_heat);
void report_add_amount(const struct report_context *report, struct table *table, uint64_t weight);

/* An empty one where the group is no function or line. */
const struct profile_function *report_function(const struct report_context *report,
					       const struct group *group);

/* The columns that say what a group is, and their cells. */
void report_add_group_columns(const struct report_context *report, struct table *table);
void report_add_group(const struct report_context *report, struct table *table, enum tone tone,
		      const char *prefix, uint32_t row, const char *suffix);

/* Explains the mark of functions that stand for unnamed code, if a cell of the table has it. */
void report_explain_unnamed(const struct report_context *report, const struct table *table);

/* " [inlined]" and the like, for enum call_flag. */
const char *report_call_marks(uint8_t flags);

/* The fields that say what a group is, and what it cost. NO_INDEX gives a dummy. */
void report_record_row(struct report_context *report, const struct flat_row *row);
void report_record_cost(struct report_context *report, const struct group *group, struct cost self,
			struct cost total); // only those that any row has
void report_record_call(struct report_context *report, uint8_t flags);
