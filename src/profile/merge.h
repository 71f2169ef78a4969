/* Joins profiles into one.
 *
 * Runs, processes and threads stay apart, but see parts.h. Events, modules and all that lies in
 * them become one row where they are the same, so that equal stacks of different runs meet. */
#pragma once

#include "profile/schema.h"

/* For each table, the new number of each row. Zeroed, it changes nothing. */
struct profile_renumbering {
	uint32_t *rows[TABLE_END];
};

void profile_renumbering_fini(struct profile_renumbering *renumbering);

/* Adds the tables of `from` to `into`, but for its totals. `out` must be zeroed. */
struct error *profile_merge_tables(struct profile *into, const struct profile *from,
				   struct profile_renumbering *out);

/* Moves a sample or total of `from` over. */
static inline void profile_renumber(const struct profile_renumbering *renumbering,
				    struct profile_activity *activity)
{
	if (!renumbering->rows[TABLE_STRINGS])
		return;
	activity->thread = renumbering->rows[TABLE_THREADS][activity->thread];
	activity->stack = renumbering->rows[TABLE_STACKS][activity->stack];
	activity->event = renumbering->rows[TABLE_EVENTS][activity->event];
	activity->syscall = renumbering->rows[TABLE_STRINGS][activity->syscall];
}
