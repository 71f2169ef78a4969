/* Sums some of a run's time by the function that it is charged to, and turns such a sum into
 * elapsed time. */
#pragma once

#include "analysis/summary/run_time.h"

struct place {
	uint32_t location; // the function's costliest line
	uint32_t stack;	   // and its costliest stack
	uint64_t weight;
};

/* Set `time`, and zero the rest. */
struct places {
	const struct run_time *time;
	uint32_t *of_stack;  // a location, or NO_INDEX if its time does not count
	const bool *threads; // whose time counts; NULL for all
	bool skips_waits;
	VEC(struct place) list; // the costliest first
	uint64_t whole;
};

void places_fini(struct places *places);

/* Charges these kinds of time to the user's own code. `of_stack` may then be changed. */
struct error *places_choose(struct places *places, unsigned kinds);

struct error *places_sum(struct places *places);

bool locations_share_function(const struct profile *profile, uint32_t a, uint32_t b);

/* How much sooner the run could end without one place's time, or with NULL without that of all.
 * Threads that pay side by side count once, and no thread can be faster than its other work. */
struct error *places_stake(const struct places *places, const struct place *place, uint64_t *out);
