/* An MPI library has a dozen symbols for each call: for C and for each of Fortran's bindings, in
 * each compiler's spelling, and all of them again for profiling tools. */
#pragma once

#include "base/io/buffer.h"

/* Appends the standard's name, as MPI_Alltoall for pmpi_alltoall_. False, with nothing appended,
 * for what is no MPI call. A name such as mpi_setup_ may be a program's own, so it counts only
 * `in_library`. */
bool mpi_name_standardize(const char *name, bool in_library, struct buffer *out);

/* Whether a symbol is one of the profiling interface, which only an MPI library defines. */
bool mpi_name_is_profiling(const char *name);
