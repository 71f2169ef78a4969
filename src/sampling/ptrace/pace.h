/* Slows the sampling of a thread whose stops are dear, as those of a very deep
 * stack are. The samples' weights make up for it. */
#pragma once

#include "recorder/recorder.h"

struct pace_policy {
	uint64_t period_ns; // as asked for
	unsigned percent;   // of a thread's time that stops may take
};

/* Zeroed, it knows no cost yet. */
struct pace {
	uint64_t cost_ns;
};

/* `handling_ns` is the CPU time that we spent on a stop. */
void pace_observe(struct pace *pace, uint64_t handling_ns);

/* `sampled_threads` is how many compete for the one tracer. */
uint64_t pace_period(const struct pace *pace, const struct pace_policy *policy,
		     unsigned sampled_threads);

MUST_USE struct error *pace_note_slowed(struct recorder *recorder);
