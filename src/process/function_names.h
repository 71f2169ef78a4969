/* The name under which a profile counts a function. It differs from the symbol's where the code is
 * one of several pieces that a programmer sees as one: the body of an OpenMP construct, a tier of a
 * JIT compiler, or a binding of an MPI call. `sonde symbolize` tells those apart. */
#pragma once

#include "profile/profile.h"

/* Changes the name and flags of a row that has its module and its demangled name, and is yet to be
 * interned. `is_mpi` says that the code is known to be an MPI library's, whatever its module. */
MUST_USE struct error *function_rename(struct profile *profile, struct profile_function *function,
				       bool is_mpi);

/* The same for a name that another tool gave, which may still be mangled. */
MUST_USE struct error *function_rename_foreign(struct profile *profile,
					       struct profile_function *function);

/* All that a function's module has to do with its name. */
bool function_module_is_mpi(const struct profile *profile, uint32_t module);
