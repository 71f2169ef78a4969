/* Why a program does not get faster in step with its threads.
 *
 * A run costs its working threads times its elapsed time. Perfect scaling keeps that constant, so
 * what it has gained over the base is lost. That loss is divided among call paths, and what no
 * sample covers is one more part. Runs are added one at a time, and only their sums are kept. */
#pragma once

#include "analysis/diff/call_paths.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/working_threads.h"

#define SCALING_IDLE "[idle]"

enum { SCALING_MAX_PATH = 64 };

/* The self time of the paths that end alike, other than those of a longer part. */
struct scaling_part {
	uint32_t path, length; // one of those paths, and how many of its innermost calls they share
	bool has_longer;       // some callers have parts of their own
};

/* The runs that have the same numbers of working threads and of ranks. */
struct scaling_step {
	uint32_t threads, ranks, runs;
	double elapsed_seconds;	    // their mean
	double speedup, efficiency; // over the base
	/* Of thread-seconds, with the base before. A row's `part` says which it is, and the largest
	 * loss comes first. The base has none. */
	struct diff loss;
	VEC(struct scaling_part) parts;
};

struct scaling_run {
	uint32_t threads, ranks;
	double elapsed_seconds, variance;
};

/* The self time of one path in one run. */
struct scaling_cost {
	uint32_t path, run;
	double seconds, variance;
};

/* Zeroed, it is empty. */
struct scaling {
	VEC(struct scaling_step)
	steps; // once finished: the fewest threads first, which are the base
	struct call_paths paths;

	// Private.
	VEC(struct scaling_run) runs;
	VEC(struct scaling_cost) costs;
	bool lacks_verdict;
};

/* The view must be of time, and hold all that of its threads. */
struct error *scaling_add_run(struct scaling *scaling, const struct view *view,
			      const struct working_threads *working, double elapsed_seconds);
struct error *scaling_finish(struct scaling *scaling);
void scaling_fini(struct scaling *scaling);

bool scaling_step_has(const struct scaling_step *step, const struct scaling_run *run);

/* Stores the names of a part, the innermost first. */
void scaling_part_names(const struct scaling *scaling, const struct scaling_part *part,
			const char *names[static SCALING_MAX_PATH]);
