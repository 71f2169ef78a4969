/* What bounds a run: how its time divides, where parallel time is lost, and the findings. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/memory/resident.h"

struct summary {
	struct run_time time;
	struct regions regions;
	struct mpi_sites mpi;
	struct wait_sites waits;
	struct resident memory;
	struct findings findings;
	// Without a finding: the user's own function that runs for longest, with what it calls
	// elsewhere. Its weight is 0 if there is none.
	struct place hottest;
};

/* Of a zeroed summary, which must not move. The view must be of time. */
struct error *summary_init(struct summary *summary, const struct view *view);
void summary_fini(struct summary *summary);
