/* What the shapes of `sonde report` share. */
#pragma once

#include "analysis/calls/arcs.h"
#include "analysis/quality.h"
#include "report/report.h"
#include "report/text/table.h"

/* A report in the making. */
struct sheet {
	const struct view *view;
	const struct report_options *options;
	FILE *stream;
	struct quality quality;
	struct flat flat;
	struct arcs arcs;	// for a graph
	struct records records; // unless the format is text
	bool is_summary;
};

/* Each shape writes its own part: between head and quality, or after the latter in JSON. */
struct error *sheet_write_flat(struct sheet *sheet);
struct error *sheet_write_graph(struct sheet *sheet);
struct error *sheet_write_tree(struct sheet *sheet);

static inline double sheet_share(const struct sheet *sheet, uint64_t weight)
{
	return share_of(weight, sheet->flat.whole.weight);
}

/* The least weight that reaches the threshold. */
uint64_t sheet_least_weight(const struct sheet *sheet);

/* Drops the flat rows that are not to be shown, and returns the sum of their self weights. */
uint64_t sheet_trim_rows(struct sheet *sheet, uint32_t *dropped);

void sheet_add_share(const struct sheet *sheet, struct table *table, uint64_t weight,
		     bool shows_heat);
void sheet_add_amount(const struct sheet *sheet, struct table *table, uint64_t weight);

/* An empty one where the group is no function or line. */
const struct profile_function *sheet_function(const struct sheet *sheet, const struct group *group);

/* The columns that say what a group is, and their cells. */
void sheet_add_group_columns(const struct sheet *sheet, struct table *table);
void sheet_add_group(const struct sheet *sheet, struct table *table, enum tone tone,
		     const char *prefix, uint32_t row, const char *suffix);

/* " [inlined]" and the like, for enum call_flag. */
const char *sheet_call_marks(uint8_t flags);

/* The fields that say what a group is, and what it cost. NO_INDEX gives a dummy. */
void sheet_record_row(struct sheet *sheet, const struct flat_row *row);
void sheet_record_call(struct sheet *sheet, uint8_t flags);
