/* Makes tables that came from a file safe to follow.
 *
 * A lost chunk leaves holes, and a stranger's file can say anything. Whatever refers to a row that
 * is not there is pointed at a stand-in that reads "[damaged]", so that nothing else needs checks
 * and no sample goes to the wrong function. */
#pragma once

#include "profile/schema.h"

struct repair {
	uint32_t counts[TABLE_END];    // of the rows that came from the file
	uint32_t stand_ins[TABLE_END]; // they exist only if `damaged`
	bool damaged;
};

/* Fills a table with rows for repair_tables() to replace, up to `count`. False without memory. */
MUST_USE bool repair_fill_hole(struct profile *profile, enum table_id id, uint32_t count);

/* Checks every table. `damaged` says that rows are known to be lost. */
struct error *repair_tables(struct profile *profile, bool damaged, struct repair *out);

/* Checks a sample or total after that. False if the file was not damaged and yet it is wrong. */
static inline bool repair_activity(const struct repair *repair, struct profile_activity *activity)
{
	bool has_thread = activity->thread < repair->counts[TABLE_THREADS],
	     has_stack = activity->stack < repair->counts[TABLE_STACKS],
	     has_event = activity->event < repair->counts[TABLE_EVENTS],
	     has_syscall = activity->syscall < repair->counts[TABLE_STRINGS];
	if (UNLIKELY(activity->state >= PROFILE_STATE_COUNT))
		activity->state = PROFILE_STATE_RUNNING;
	if (LIKELY(has_thread && has_stack && has_event && has_syscall))
		return true;
	if (!has_thread)
		activity->thread = repair->stand_ins[TABLE_THREADS];
	if (!has_stack)
		activity->stack = repair->stand_ins[TABLE_STACKS];
	if (!has_event)
		activity->event = repair->stand_ins[TABLE_EVENTS];
	if (!has_syscall)
		activity->syscall = repair->stand_ins[TABLE_STRINGS];
	return repair->damaged;
}
