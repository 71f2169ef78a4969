/* The kinds of time of time_kinds.h, in the fewer classes that a parallel program's report has. */
#pragma once

#include "analysis/view.h"

enum parallel_state {
	PARALLEL_COMPUTING,
	PARALLEL_MPI,		  // anywhere inside a call of MPI, other than for files
	PARALLEL_OPENMP_WAIT,	  // at a barrier or a lock, or idle
	PARALLEL_BLOCKED,	  // for any other reason
	PARALLEL_OPENMP_OVERHEAD, // handing out tasks and iterations
	PARALLEL_IO,
	PARALLEL_CPU_WAIT,
	PARALLEL_UNKNOWN, // CPU time without a stack
	PARALLEL_STATE_COUNT,
};

/* Whether perfect balance could get rid of it. */
static inline bool parallel_state_waits(enum parallel_state state)
{
	return state == PARALLEL_MPI || state == PARALLEL_OPENMP_WAIT || state == PARALLEL_BLOCKED;
}

/* Their keys in JSON. */
extern const char *const parallel_state_keys[PARALLEL_STATE_COUNT];

struct parallel_states {
	uint32_t *of_stack;  // enum parallel_state; NULL if the profile has neither MPI nor OpenMP
	uint32_t *mpi_entry; // by stack: the location of its outermost MPI function, or NO_INDEX
	uint64_t weights[PARALLEL_STATE_COUNT];
};

struct error *parallel_states_init(struct parallel_states *states, const struct view *view);
void parallel_states_fini(struct parallel_states *states);
