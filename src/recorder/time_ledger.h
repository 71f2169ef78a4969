/* Holds CPU time that has no stack until the next flush, and finds callers for what it can.
 *
 * How long each thread was in the kernel is measured, but not for whom. That is estimated, from far
 * fewer observations. So estimates only divide the measured time: they are scaled to fit it, and
 * never add to it. They are scaled up only as far as their own noise allows, and what they then
 * leave stays unknown. */
#pragma once

#include "profile/profile.h"
#include "recorder/raw_event.h"

struct ledger_entry {
	uint64_t key; // to sort by
	struct profile_sample sample;
	enum raw_weight kind;
};

struct ledger_output {
	const struct profile *profile;
	struct error *(*write)(void *context, const struct profile_sample *sample);
	void *context;
};

/* Zeroed, it is empty. */
struct time_ledger {
	VEC(struct ledger_entry) entries;
	uint64_t opened_at; // the time of the first entry since it was last settled, or 0
	uint64_t excess_ns[PROFILE_STATE_COUNT];
	double estimated_ns, variance, placed_ns; // of all estimates so far
};

void time_ledger_fini(struct time_ledger *ledger);

/* Whether such a sample goes through the ledger. */
static inline bool time_ledger_takes(enum profile_state state, enum raw_weight kind)
{
	return kind != RAW_WEIGHT_MEASURED || state == PROFILE_STATE_KERNEL ||
	       state == PROFILE_STATE_NOT_SAMPLED;
}

/* It settles by itself if flushes are far apart. */
MUST_USE struct error *time_ledger_add(struct time_ledger *ledger,
				       const struct profile_sample *sample, enum raw_weight kind,
				       struct ledger_output output);

/* Writes all the time that it holds. */
MUST_USE struct error *time_ledger_settle(struct time_ledger *ledger, struct ledger_output output);
