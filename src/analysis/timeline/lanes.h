/* How much each thread, process or rank ran and waited over time, in columns. The first lane is of
 * them all, and the busiest follow. If there are very many, the last stands for the rest. */
#pragma once

#include "analysis/calls/groups.h"
#include "analysis/filter/narrowing.h"
#include "analysis/timeline/timed_samples.h"

struct lane {
	uint32_t group; // NO_INDEX for the first, and for the rest
	uint64_t running, waiting;
};

struct lanes {
	struct groups groups;
	VEC(struct lane) list;
	uint32_t rest_count; // of the groups in the last lane
	struct time_bins columns;
	uint64_t *weights;
	uint64_t fingerprint; // of all that the weights depend on
};

/* Of the view that `samples` are of, as far as `narrowing` keeps it. The columns must be of whole
 * ticks. `lanes` are zeroed, or earlier ones, which spare a pass over the samples if they still
 * hold. */
MUST_USE struct error *lanes_update(struct lanes *lanes, const struct view *view,
				    const struct timed_samples *samples,
				    const struct narrowing *narrowing, enum group_by by,
				    struct time_bins columns);
void lanes_fini(struct lanes *lanes);

/* One for each column. */
static inline uint64_t *lanes_weights(const struct lanes *lanes, uint32_t lane, bool of_waits)
{
	return &lanes->weights[(2ULL * lane + of_waits) * lanes->columns.count];
}
