/* The counts of a profile, summed, scaled and averaged, with the metrics that follow from them.
 *
 * Within one repeat, counts add up over threads, processes and ranks; but the wall time of what ran
 * side by side is the longest, and peak memory the largest. Metrics are worked out for each repeat.
 * A figure is then the mean of the repeats. What is unavailable in one part is so in the whole. */
#pragma once

#include "analysis/filter/filter.h"
#include "events/metrics.h"
#include "profile/profile.h"

enum counts_by { COUNTS_BY_TOTAL, COUNTS_BY_PROCESS, COUNTS_BY_THREAD, COUNTS_BY_RANK };

/* The words for those, ending with NULL. */
extern const char *const counts_by_names[];

enum counter_kind { FIGURE_USAGE, FIGURE_EVENT, FIGURE_METRIC };

struct counter_figure {
	enum counter_kind kind;
	uint32_t column; // the same for one event or metric in every scope
	const char *name;
	const char *unit;	 // "seconds", "bytes", "events", or a metric's own
	const char *domain;	 // NULL but for an event
	const char *unavailable; // why `value` is NaN; else NULL
	double value;
	double deviation;     // the standard deviation of the repeats; NaN if there is one
	double raw;	      // before scaling; NaN for a metric
	double counted_share; // of the time; below 1 if it was multiplexed. A metric's is its least
};

/* What a run of figures is about. Unknown numbers are NO_INDEX. */
struct counted_scope {
	enum counts_by level;
	const char *name; // of its thread or process, else NULL
	uint32_t pid, tid, rank;
	const char *region; // its path, "step/solve"; NULL for the whole program
	uint64_t entries;   // into the region
	uint32_t first_figure, figure_count;
};

struct counter_totals {
	uint32_t repeats;
	uint32_t column_count;
	VEC(struct counted_scope) scopes; // the totals, and then the parts that were asked for
	VEC(struct counter_figure) figures;
	struct arena text;
};

/* The result borrows from the profile and the metrics. `out` must be zeroed. */
MUST_USE struct error *counter_totals_init(struct counter_totals *out,
					   const struct profile *profile,
					   const struct metric_table *metrics,
					   const struct filter *filter, enum counts_by by);
void counter_totals_fini(struct counter_totals *totals);
