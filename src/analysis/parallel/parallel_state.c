#include "analysis/parallel/parallel_state.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"

const char *const parallel_state_keys[PARALLEL_STATE_COUNT] = {
	"computing",	   "mpi", "openmp_wait", "other_blocked",
	"openmp_overhead", "io",  "cpu_wait",	 "unknown"};

enum code {
	CODE_OWN,
	CODE_MPI,
	CODE_MPI_FILE,
	CODE_OPENMP, // of which the name does not say what it does
	CODE_OPENMP_WAIT,
	CODE_OPENMP_OVERHEAD,
	CODE_SYSTEM,
	CODE_ALLOCATOR,
	CODE_IO_CALL,
	CODE_WAIT_CALL, // running in a call that is made in order to wait
	CODE_BLOCKED,
	CODE_RUNNABLE,
	CODE_NO_STACK,
};

static enum code code_of_module(const char *name)
{
	if (text_starts_with_any(name, ANY_OF("libmpi.", "libmpi_", "libmpich", "libmpifort",
					      "libopen-pal", "libopen-rte", "libpmix", "mca_")))
		return CODE_MPI;
	if (openmp_is_runtime(name))
		return CODE_OPENMP;
	if (module_is_system(name))
		return CODE_SYSTEM;
	return CODE_OWN;
}

static enum code code_of_openmp(const char *name)
{
	enum openmp_role role = openmp_role_of(name);
	if (role == OPENMP_OVERHEAD)
		return CODE_OPENMP_OVERHEAD;
	bool waits = text_has_any(
		name, ANY_OF("kmp_wait", "kmp_flag", "do_spin", "do_wait", "_yield", "suspend"));
	return role || waits ? CODE_OPENMP_WAIT : CODE_OPENMP;
}

/* Names serve where the library is linked statically. */
static enum code code_of_function(const char *name, enum code of_module)
{
	if (text_starts_with_any(name, ANY_OF("MPI_File_", "PMPI_File_")))
		return CODE_MPI_FILE;
	if (of_module == CODE_OWN && text_starts_with_any(name, ANY_OF("MPI_", "PMPI_")))
		return CODE_MPI;
	if (of_module == CODE_OPENMP ||
	    (of_module == CODE_OWN &&
	     text_starts_with_any(name, ANY_OF("GOMP_", "gomp_", "__kmp"))))
		return code_of_openmp(name);
	if (of_module == CODE_SYSTEM && text_has_any(name, ANY_OF("malloc", "calloc", "free")))
		return CODE_ALLOCATOR;
	return of_module;
}

/* For the frames of analysis/view.h. */
static enum code code_of_state(const char *name)
{
	const char *call = strchr(name, ' ') ?: "";
	if (text_starts_with_any(name, ANY_OF("[kernel", "[not")))
		return CODE_NO_STACK;
	if (text_starts_with_any(name, ANY_OF("[waiting")))
		return CODE_RUNNABLE;
	if (text_starts_with_any(call, ANY_OF(" read", " write", " pread", " pwrite", " open",
					      " close", " fsync", " fdatasync", " ftruncate",
					      " fallocate", " unlink")))
		return CODE_IO_CALL;
	if (text_starts_with_any(name, ANY_OF("[blocked")))
		return CODE_BLOCKED;
	return text_starts_with_any(call, ANY_OF(" futex", " sched_yield")) ? CODE_WAIT_CALL
									    : CODE_SYSTEM;
}

/* A frame goes by the function that the compiler emitted, which it stores in `outermost`. */
static struct error *classify_frames(const struct profile *profile, uint8_t *codes,
				     uint32_t *outermost, bool *is_parallel)
{
	AUTO(free) uint8_t *modules = malloc(profile->modules.count + 1ULL);
	if (!modules)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->modules.count; i++)
		modules[i] = code_of_module(profile_module_name(profile, i));
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		uint32_t chain[PROFILE_MAX_CHAIN];
		outermost[i] =
			chain[profile_chain(profile, profile->frames.items[i].location, chain) - 1];
		const struct profile_function *function =
			profile_function_at(profile, outermost[i]);
		const char *name = profile_text(profile, function->name);
		codes[i] = profile_module_is_state(profile, function->module)
				   ? code_of_state(name)
				   : code_of_function(name, modules[function->module]);
		*is_parallel |= codes[i] >= CODE_MPI && codes[i] <= CODE_OPENMP_OVERHEAD;
	}
	return NULL;
}

static enum parallel_state next_state(enum parallel_state caller, enum code code)
{
	bool is_in_openmp = caller == PARALLEL_OPENMP_WAIT || caller == PARALLEL_OPENMP_OVERHEAD;
	if (caller == PARALLEL_IO || code == CODE_MPI_FILE)
		return PARALLEL_IO;
	if (caller == PARALLEL_MPI)
		return PARALLEL_MPI;
	switch (code) {
	case CODE_MPI:
		return PARALLEL_MPI;
	case CODE_OPENMP:
		return is_in_openmp ? caller : PARALLEL_OPENMP_WAIT;
	case CODE_OPENMP_WAIT:
		return PARALLEL_OPENMP_WAIT;
	case CODE_OPENMP_OVERHEAD:
		return PARALLEL_OPENMP_OVERHEAD;
	case CODE_SYSTEM:
		return caller;
	case CODE_ALLOCATOR:
		return is_in_openmp ? PARALLEL_OPENMP_OVERHEAD : caller;
	case CODE_IO_CALL:
		return PARALLEL_IO;
	case CODE_WAIT_CALL:
		return is_in_openmp ? PARALLEL_OPENMP_WAIT : caller;
	case CODE_BLOCKED:
		return is_in_openmp ? PARALLEL_OPENMP_WAIT : PARALLEL_BLOCKED;
	case CODE_RUNNABLE:
		return PARALLEL_CPU_WAIT;
	case CODE_NO_STACK:
		return PARALLEL_UNKNOWN;
	default:
		return PARALLEL_COMPUTING;
	}
}

/* A thread that is alone in its process has nobody to wait for. Imports may know no threads. */
static bool has_several_threads(const struct profile *profile)
{
	return profile->threads.count > profile->processes.count ||
	       (profile->threads.count && !profile->threads.items[0].tid);
}

struct error *parallel_states_init(struct parallel_states *states, const struct view *view)
{
	*states = (struct parallel_states){0};
	const struct profile *profile = view->profile;
	AUTO(free) uint8_t *codes = malloc(profile->frames.count + 1ULL);
	AUTO(free) uint32_t *outermost = huge_pages_calloc(profile->frames.count, sizeof(uint32_t));
	bool is_parallel = false;
	TRY(codes && outermost ? classify_frames(profile, codes, outermost, &is_parallel)
			       : error_no_memory());
	if (!is_parallel)
		return NULL;
	uint32_t *of = states->of_stack =
		huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	uint32_t *entry = states->mpi_entry =
		huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	if (!of || !entry)
		return error_no_memory();
	bool can_wait = has_several_threads(profile);
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		entry[i] = NO_INDEX;
		if (stack.parent == NO_INDEX)
			continue;
		of[i] = next_state(of[stack.parent], codes[stack.frame]);
		if (of[i] == PARALLEL_OPENMP_WAIT && !can_wait)
			of[i] = PARALLEL_OPENMP_OVERHEAD;
		if (of[i] == PARALLEL_MPI)
			entry[i] = of[stack.parent] == PARALLEL_MPI ? entry[stack.parent]
								    : outermost[stack.frame];
	}
	vec_each(total, &profile->totals)
		states->weights[of[total->activity.stack]] += total->weight;
	return NULL;
}

void parallel_states_fini(struct parallel_states *states)
{
	free(TAKE(states->of_stack));
	free(TAKE(states->mpi_entry));
}
