/* Which counts of a profile go into which scope of the totals. */
#pragma once

#include "analysis/counters/counter_totals.h"

struct counter_entry {
	uint32_t part; // a row of threads or processes, a rank, or 0 for the total
	uint32_t region_order;
	uint32_t repeat;
	uint32_t count; // a row of the profile's
};

struct counter_entries {
	VEC(struct counter_entry) list; // sorted by all their fields
	uint32_t repeats;
};

/* `out` must be zeroed. It may be left empty, if no count is fine enough for `by`. */
MUST_USE struct error *counter_entries_init(struct counter_entries *out,
					    const struct profile *profile,
					    const struct filter *filter, enum counts_by by);
void counter_entries_fini(struct counter_entries *entries);
