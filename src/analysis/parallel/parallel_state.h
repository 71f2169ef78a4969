/* What a thread of a parallel program is busy with. A rank that waits for another usually spins, so
 * CPU time alone makes every rank look equally busy; this tells the two apart, from the stack. */
#pragma once

#include "analysis/view.h"

enum pursuit {
	PURSUIT_COMPUTING,
	PURSUIT_MPI,	     // anywhere inside a call of MPI
	PURSUIT_OPENMP_WAIT, // in the OpenMP runtime's own code, which is nearly all waiting
	PURSUIT_BLOCKED,     // off the CPU for any other reason
	PURSUIT_COUNT,
};

/* Their keys in JSON. */
extern const char *const pursuit_keys[PURSUIT_COUNT];

struct pursuits {
	uint32_t *of_stack;  // enum pursuit; NULL if the profile has neither MPI nor OpenMP
	uint32_t *mpi_entry; // by stack: the location of its outermost MPI function, or NO_INDEX
	uint64_t weights[PURSUIT_COUNT];
};

struct error *pursuits_init(struct pursuits *pursuits, const struct view *view);
void pursuits_fini(struct pursuits *pursuits);
