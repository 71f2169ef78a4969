/* The time in MPI by the line that calls it, and for each such site who kept the others waiting.
 *
 * The rank that spends least time in a call arrives last. What it was doing meanwhile is the work
 * of which it has more than the others, as near to the call as there is enough of that. */
#pragma once

#include "analysis/parallel/spread.h"
#include "analysis/summary/run_time.h"

struct mpi_site {
	uint32_t location, call;    // the user's line or NO_INDEX, and the function of MPI
	uint32_t stack;		    // the costliest
	uint64_t mean, least, most; // of a rank
	uint32_t late_rank;	    // or NO_INDEX if none was found to be late

	/* With a late rank. */
	uint32_t late_in; // a location in the function that it was late in
	uint64_t excess;  // its work there, beyond the mean of all ranks
	uint64_t lost;	  // the elapsed time that this costs here
};

struct mpi_sites {
	VEC(struct mpi_site) list; // the costliest first
	uint32_t ranks;
};

/* Of zeroed sites. */
struct error *mpi_sites_init(struct mpi_sites *sites, const struct run_time *time);
void mpi_sites_fini(struct mpi_sites *sites);
