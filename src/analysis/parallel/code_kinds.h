/* What the name and module of each frame of a view say that it does. */
#pragma once

#include "analysis/view.h"

enum code_kind {
	CODE_OWN,
	CODE_MPI,
	CODE_MPI_FILE,
	CODE_OPENMP, // of which the name does not say what it does
	CODE_OPENMP_WAIT,
	CODE_OPENMP_IDLE,
	CODE_OPENMP_LOCK,
	CODE_OPENMP_OVERHEAD,
	CODE_SPINNING,
	CODE_LIBRARY, // the system's
	CODE_ALLOCATOR,
	CODE_LOCK,
	CODE_INTERPRETER_LOCK,
	CODE_CONDITION,
	CODE_KERNEL,
	CODE_PAGE_FAULT,
	CODE_IO_CALL,
	CODE_WAIT_CALL, // running in a call that is made in order to wait
	CODE_BLOCKED,
	CODE_BLOCKED_ON_FUTEX,
	CODE_RUNNABLE,
	CODE_KERNEL_UNKNOWN,
	CODE_NOT_SAMPLED,
};

/* Gives one for each frame, for the caller to free. *is_parallel says whether any is of MPI or
 * OpenMP, or spins. */
struct error *code_kinds_find(const struct view *view, uint8_t **out, bool *is_parallel);
