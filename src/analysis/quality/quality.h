/* How far a view can be trusted, and for whatever is unknown: where, why, and the fix. */
#pragma once

#include "analysis/view.h"

struct quality_note {
	const char *reason; // for programs
	const char *module; // the last part of its path, or NULL
	const char *text;   // for people; it names the module
	const char *advice; // or NULL
	double share;	    // of the running or the blocked time; NaN if on the whole recording
	bool is_trifle;
};

enum quality_trait {
	QUALITY_COMPLETE,
	QUALITY_INFERRED,
	QUALITY_NAMED,
	QUALITY_WITH_LINE,
	QUALITY_TRAIT_COUNT,
};

/* Which shares one total is a part of. */
struct quality_marks {
	uint32_t traits;      // a bit for each
	const char *notes[3]; // their texts, or NULL
};

/* Shares are of the running weight that has a stack, or of the blocked if that is all. What is
 * unknown is NaN. */
struct quality {
	struct cost whole;
	uint64_t in_state[PROFILE_STATE_COUNT]; // weights
	bool has_sample_count;
	uint64_t lost_samples, throttled_samples;
	bool finished;
	bool has_wall_time;
	uint32_t threads, processes; // that have samples
	double complete_stacks, inferred_stacks;
	double named, with_line;		     // of the sampled instructions
	double with_stack;			     // of all the running weight
	double sampled_seconds, not_sampled_seconds; // on the CPU; the first has a stack
	double unsampled_system_seconds, cpu_seconds, elapsed_seconds; // whatever the filters
	double user_seconds, system_seconds; // likewise, by the kernel's count
	/* The largest share first, and then those on the whole recording. */
	VEC(struct quality_note) notes;
	struct arena texts;
	struct quality_marks *marks; // by total, if they were asked for
};

static inline struct error *quality_add_note(struct quality *quality, struct quality_note note)
{
	if (note.advice && !*note.advice)
		note.advice = NULL;
	return note.text && vec_push(&quality->notes, note) ? NULL : error_no_memory();
}

/* The profile must outlive it. */
struct error *quality_init(struct quality *quality, const struct view *view);
struct error *quality_init_with_marks(struct quality *quality, const struct view *view);
void quality_fini(struct quality *quality);
