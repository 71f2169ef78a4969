/* Where OpenMP's parallel time goes, for each region and caller.
 *
 * A thread that waits at a barrier soon sleeps, and is then unseen. So imbalance is worked out from
 * how much each thread of the team has done, as well as from the waits. */
#pragma once

#include "analysis/summary/run_time.h"

/* All are elapsed nanoseconds, of the average process that has a team. */
struct region_loss {
	struct view_region place;
	uint64_t elapsed, imbalance, locks, overhead;
	uint64_t most_work, mean_work; // of a thread
};

struct openmp_team {
	uint32_t size;	    // 1 for a process without workers
	uint64_t worker_ns; // their lives
	struct life workers;
	uint64_t runnable, barriers;
};

struct regions {
	VEC(struct region_loss) list; // the longest first
	uint32_t *of_stack;	      // as a frame's `region`; NULL without any
	struct openmp_team *teams;    // by process
	bool *is_leader;	      // by thread
	double team_count;	      // that run side by side
	uint32_t largest_team;
};

/* Of zeroed regions. */
struct error *regions_init(struct regions *regions, const struct run_time *time);
void regions_fini(struct regions *regions);
