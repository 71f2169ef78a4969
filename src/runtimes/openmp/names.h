/* What the names of an OpenMP runtime's files and functions say. */
#pragma once

#include <stdbool.h>

/* These take the last part of a path. */
bool openmp_is_runtime(const char *module);
bool module_is_system(const char *module); // the C library, the loader and the kernel
bool module_is_loader(const char *module);
bool module_is_mpi(const char *module);

/* Whether the function begins a parallel region. */
bool openmp_is_fork(const char *function);

/* For a function of the C library that the runtime seems to have called: whether in truth a
 * region's body did, by a jump. Compilers make such a call of a whole loop. `function` is NULL for
 * one without a name, as their variants for each CPU are. */
bool openmp_is_left_by_body(const char *function);

enum openmp_role {
	OPENMP_UNKNOWN,
	OPENMP_BARRIER,
	OPENMP_LOCK,
	OPENMP_IDLE,
	OPENMP_OVERHEAD,
	OPENMP_ROLE_COUNT,
};

/* "[OpenMP barrier]" and the like, for code without a name. */
extern const char *const openmp_role_labels[OPENMP_ROLE_COUNT];

/* Of a function of the runtime, or of a label. */
enum openmp_role openmp_role_of(const char *function);
