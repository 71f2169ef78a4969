#include "runtimes/openmp/names.h"

#include "base/text/text.h"

const char *const openmp_role_labels[OPENMP_ROLE_COUNT] = {
	[OPENMP_UNKNOWN] = "[OpenMP runtime]",	 [OPENMP_BARRIER] = "[OpenMP barrier]",
	[OPENMP_LOCK] = "[OpenMP lock]",	 [OPENMP_IDLE] = "[OpenMP idle]",
	[OPENMP_OVERHEAD] = "[OpenMP overhead]",
};

bool openmp_is_runtime(const char *module)
{
	return text_starts_with_any(module,
				    ANY_OF("libgomp", "libomp.", "libomp-", "libiomp", "libnvomp"));
}

bool module_is_loader(const char *module)
{
	return text_starts_with(module, "ld-");
}

bool module_is_system(const char *module)
{
	return module_is_loader(module) ||
	       text_starts_with_any(module, ANY_OF("libc.", "libc-", "libpthread", "libasan",
						   "libtsan", "[kernel", "[vdso"));
}

bool module_is_mpi(const char *module)
{
	return text_starts_with_any(module,
				    ANY_OF("libmpi.", "libmpi_", "libmpich", "libmpifort",
					   "libopen-pal", "libopen-rte", "libpmix", "mca_"));
}

bool openmp_is_fork(const char *function)
{
	return text_starts_with_any(function, ANY_OF("GOMP_parallel", "GOMP_teams_reg",
						     "__kmpc_fork_call", "__kmpc_fork_teams"));
}

bool openmp_is_left_by_body(const char *function)
{
	return !function || text_has_any(function, ANY_OF("memset", "memcpy", "memmove"));
}

enum openmp_role openmp_role_of(const char *function)
{
	for (enum openmp_role role = 0; function[0] == '[' && role < OPENMP_ROLE_COUNT; role++)
		if (text_equal(function, openmp_role_labels[role]))
			return role;
	if (function[0] == '[' || openmp_is_fork(function))
		return OPENMP_UNKNOWN;
	if (text_has_any(function, ANY_OF("critical", "_lock", "ordered", "atomic", "doacross")))
		return OPENMP_LOCK;
	if (text_has_any(function, ANY_OF("barrier", "loop_end", "sections_end", "_reduce",
					  "copyprivate", "single_copy")) &&
	    !strstr(function, "nowait"))
		return OPENMP_BARRIER;
	bool shares_work = text_has_any(function, ANY_OF("_task", "_loop_", "_sections_", "_single",
							 "dispatch", "for_static", "alloc",
							 "omp_get_", "team_start"));
	// These only lead to the program's own code.
	return shares_work && !text_has_any(function, ANY_OF("invoke", "microtask"))
		       ? OPENMP_OVERHEAD
		       : OPENMP_UNKNOWN;
}
