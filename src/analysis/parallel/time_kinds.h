/* What a thread is busy with, from its stack. A thread that waits for another often spins, so CPU
 * time alone makes all look equally busy. */
#pragma once

#include "analysis/view.h"

enum time_kind {
	TIME_COMPUTING,
	TIME_SYSTEM, // in any other system call
	TIME_PAGE_FAULT,
	TIME_IO,
	TIME_MPI, // anywhere inside a call of it, other than for files
	TIME_OPENMP_BARRIER,
	TIME_OPENMP_IDLE,
	TIME_OPENMP_LOCK,
	TIME_OPENMP_OVERHEAD, // starting teams, and handing out tasks and iterations
	TIME_LOCK,
	TIME_INTERPRETER_LOCK, // Python's global one
	TIME_SPINNING,	       // in a function that is known to wait
	TIME_BLOCKED,	       // for any other reason
	TIME_CPU_WAIT,
	TIME_KERNEL_UNKNOWN,
	TIME_NOT_SAMPLED,
	TIME_KIND_COUNT,
};

#define TIME_BIT(kind) (1U << (kind))

/* Zeroed, it has none. */
struct time_kinds {
	uint8_t *of_stack;
	uint32_t *mpi_entry; // by stack: the location of its outermost MPI function, or NO_INDEX
};

/* With `only_parallel`, it stays empty for a profile that has neither MPI nor OpenMP. */
struct error *time_kinds_init(struct time_kinds *kinds, const struct view *view,
			      bool only_parallel);
void time_kinds_fini(struct time_kinds *kinds);
