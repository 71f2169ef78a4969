/* Finds the work that makes a rank late for a call of MPI. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/summary/mpi_sites.h"

/* Set the first two fields, and zero the rest. */
struct late_work {
	const struct run_time *time;
	const struct members *members;

	struct call_tree tree;
	double *mean, *excess; // by node, with all below it
};

void late_work_fini(struct late_work *work);

/* Fills in the site's late rank, unless the member has too little extra work to explain the waits.
 */
struct error *late_work_explain(struct late_work *work, uint32_t member, struct mpi_site *site);
