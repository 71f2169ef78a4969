/* Who computes and who waits: the figures that a flat report adds for a parallel program. */
#pragma once

#include "analysis/calls/flat.h"
#include "analysis/parallel/imbalance.h"
#include "analysis/parallel/parallel_state.h"
#include "analysis/parallel/spread.h"

/* The time inside the calls of one MPI function. */
struct mpi_call {
	uint32_t group;
	uint64_t weight;
};

struct balance {
	struct parallel_states states;
	/* By group: its self weight in each parallel state. NULL without MPI and OpenMP. */
	uint64_t (*self_in)[PARALLEL_STATE_COUNT];
	VEC(struct mpi_call) mpi_calls; // the longest first; only when grouping by function
	bool *is_inside_mpi; // with those, by group: it is hardly ever outside a call of MPI

	/* The spreads are NULL without several members. Rows have them if they are code. */
	struct members members;
	struct spread *of_state, *of_self, *of_mpi_call; // the last two by group
	struct savings savings;				 // with any spread
};

struct error *balance_init(struct balance *balance, const struct view *view,
			   const struct flat *flat, enum across across);
void balance_fini(struct balance *balance);
