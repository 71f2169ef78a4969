/* Which counts of a profile go into which scope of a tally. */
#pragma once

#include "analysis/counters/counter_totals.h"

struct tally_entry {
	uint32_t part; // a row of threads or processes, a rank, or 0 for the total
	uint32_t region_order;
	uint32_t repeat;
	uint32_t count; // a row of the profile's
};

struct tally_entries {
	VEC(struct tally_entry) list; // sorted by all their fields
	uint32_t repeats;
};

/* `out` must be zeroed. It may be left empty, if no count is fine enough for `by`. */
MUST_USE struct error *tally_entries_init(struct tally_entries *out, const struct profile *profile,
					  const struct filter *filter, enum tally_by by);
void tally_entries_fini(struct tally_entries *entries);
