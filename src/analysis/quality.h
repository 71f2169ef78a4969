/* How far a view can be trusted, and for whatever is unknown: where, why, and the fix. */
#pragma once

#include "analysis/view.h"

struct quality_note {
	const char *reason; // for programs
	const char *module; // the last part of its path, or NULL
	const char *text;   // for people; it names the module
	const char *advice; // or NULL
	double share;	    // of the running or the blocked time; NaN if on the whole recording
};

/* Shares are of the running weight, or of the blocked if that is all. What is unknown is NaN. */
struct quality {
	struct cost whole;
	uint64_t lost_samples, throttled_samples;
	bool finished;
	bool has_wall_time;
	uint32_t threads, processes; // that have samples
	double complete_stacks, inferred_stacks;
	double named, with_line; // of the sampled instructions
	double sampled_seconds;	 // on the CPU
	double unsampled_system_seconds, cpu_seconds, elapsed_seconds; // whatever the filters
	/* Those on the whole recording, then the largest share first. */
	VEC(struct quality_note) notes;
	struct arena texts;
};

/* The profile must outlive it. */
struct error *quality_init(struct quality *quality, const struct view *view);
void quality_fini(struct quality *quality);
