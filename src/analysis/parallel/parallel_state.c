#include "analysis/parallel/parallel_state.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"

const char *const parallel_state_keys[PARALLEL_STATE_COUNT] = {"computing", "mpi", "openmp_wait",
							       "other_blocked"};

enum code { CODE_OWN, CODE_MPI, CODE_OPENMP, CODE_SYSTEM, CODE_BLOCKED };

static bool has_prefix(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (name[0] == **prefixes && text_starts_with(name, *prefixes))
			return true;
	return false;
}

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

static enum code code_of_module(const char *name)
{
	if (has_prefix(name, ANY_OF("libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal",
				    "libopen-rte", "libpmix", "mca_")))
		return CODE_MPI;
	if (has_prefix(name, ANY_OF("libgomp", "libomp.", "libomp-", "libiomp", "libnvomp")))
		return CODE_OPENMP;
	if (text_equal(name, "[blocked]"))
		return CODE_BLOCKED;
	if (has_prefix(name, ANY_OF("libc.", "libc-", "libpthread", "[kernel", "[vdso", "[system")))
		return CODE_SYSTEM;
	return CODE_OWN;
}

/* Names serve where the library is linked statically. */
static enum code code_of_function(const char *name, enum code of_module)
{
	if (of_module == CODE_OWN && has_prefix(name, ANY_OF("MPI_", "PMPI_")))
		return CODE_MPI;
	if (of_module == CODE_OWN && has_prefix(name, ANY_OF("GOMP_", "gomp_", "__kmp")))
		return CODE_OPENMP;
	return of_module;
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
		codes[i] = code_of_function(profile_text(profile, function->name),
					    modules[function->module]);
		*is_parallel |= codes[i] == CODE_MPI || codes[i] == CODE_OPENMP;
	}
	return NULL;
}

static enum parallel_state next_state(enum parallel_state caller, enum code code)
{
	if (caller == PARALLEL_MPI || code == CODE_MPI)
		return PARALLEL_MPI;
	if (code == CODE_OPENMP || (caller == PARALLEL_OPENMP_WAIT && code != CODE_OWN))
		return PARALLEL_OPENMP_WAIT;
	return code == CODE_BLOCKED ? PARALLEL_BLOCKED : PARALLEL_COMPUTING;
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
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		entry[i] = NO_INDEX;
		if (stack.parent == NO_INDEX)
			continue;
		of[i] = next_state(of[stack.parent], codes[stack.frame]);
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
