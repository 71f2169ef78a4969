#include "analysis/source/own_code.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"

enum rank { NEVER_OWN, UNNAMED_CODE, NAMED_CODE, CODE_WITH_SOURCE };

static bool is_runtime_module(const struct profile *profile, uint32_t row)
{
	enum profile_module_kind kind = profile->modules.items[row].kind;
	const char *name = profile_module_name(profile, row);
	if (kind == PROFILE_MODULE_SCRIPT || kind == PROFILE_MODULE_ANONYMOUS)
		return false;
	return kind == PROFILE_MODULE_STATE || kind == PROFILE_MODULE_KERNEL ||
	       module_is_system(name) || openmp_is_runtime(name) || module_is_mpi(name) ||
	       text_equal(name, "node") || text_equal(name, "nodejs") ||
	       text_starts_with_any(name, ANY_OF("libm.", "libm-", "libmvec", "libstdc++", "libc++",
						 "libgcc", "libgfortran", "libffi", "python",
						 "libpython", "libjvm", "libnode"));
}

static bool is_installed_package(const char *path)
{
	return text_has_any(path, ANY_OF("/site-packages/", "/dist-packages/", "/.cargo/registry/",
					 "/node_modules/", "/pkg/mod/"));
}

static bool is_runtime_source(const char *file)
{
	return text_starts_with_any(file, ANY_OF("/usr/include/", "/usr/lib/gcc/", "/rustc/",
						 "/usr/src/rustc", "library/", "/usr/lib/go",
						 "/usr/local/go/", "<frozen ", "node:")) ||
	       text_has_any(file, ANY_OF("/include/c++/", "/src/runtime/")) ||
	       (strstr(file, "/lib/python3") && !is_installed_package(file));
}

unsigned own_code_rank(const struct profile *profile, uint32_t row)
{
	const struct profile_function *function = &profile->functions.items[row];
	const char *name = profile_text(profile, function->name);
	const char *file = profile_text(profile, function->file);
	const char *path = profile_text(profile, profile->modules.items[function->module].path);
	if (is_runtime_module(profile, function->module) || is_runtime_source(file) ||
	    text_equal(name, "_start") || text_ends_with(name, "@plt") ||
	    text_starts_with_any(name, ANY_OF("MPI_", "GOMP_", "[caller", "runtime.")) ||
	    strstr(name, " node:"))
		return NEVER_OWN;
	if (function->flags & PROFILE_FUNCTION_UNNAMED)
		return UNNAMED_CODE;
	bool is_library = text_starts_with_any(path, ANY_OF("/usr/lib/", "/usr/lib64/", "/lib/")) ||
			  is_installed_package(path) || is_installed_package(file) ||
			  is_installed_package(name);
	// A JIT's map has no files, but what it names was compiled from the user's source.
	bool is_generated =
		profile->modules.items[function->module].kind == PROFILE_MODULE_ANONYMOUS;
	return (*file || is_generated) && !is_library ? CODE_WITH_SOURCE : NAMED_CODE;
}

struct error *own_code_find(const struct profile *profile, uint32_t **out)
{
	AUTO(free) uint8_t *ranks = malloc(profile->functions.count + 1ULL);
	AUTO(free)
	uint32_t *in_chain = huge_pages_calloc(profile->locations.count, sizeof(uint32_t));
	uint32_t *own = *out = huge_pages_calloc(profile->stacks.count, sizeof(*own));
	if (!ranks || !in_chain || !own)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->functions.count; i++)
		ranks[i] = own_code_rank(profile, i);
	const struct profile_location *locations = profile->locations.items;
	for (uint32_t i = 0; i < profile->locations.count; i++) {
		uint32_t outer =
			locations[i].caller == NO_INDEX ? i : in_chain[locations[i].caller];
		in_chain[i] =
			ranks[locations[outer].function] > ranks[locations[i].function] ? outer : i;
	}
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		own[i] = NO_INDEX;
		if (stack.parent == NO_INDEX)
			continue;
		uint32_t inner = in_chain[profile->frames.items[stack.frame].location];
		uint32_t outer = own[stack.parent];
		unsigned least =
			outer == NO_INDEX ? UNNAMED_CODE : ranks[locations[outer].function];
		own[i] = ranks[locations[inner].function] >= least ? inner : outer;
	}
	return NULL;
}

struct own_call own_code_call(const struct profile *profile, uint32_t stack)
{
	struct own_call call = {NO_INDEX, NO_INDEX};
	unsigned best = NEVER_OWN;
	for (struct profile_stack at = profile->stacks.items[stack]; at.parent != NO_INDEX;
	     at = profile->stacks.items[at.parent]) {
		for (uint32_t link = profile->frames.items[at.frame].location; link != NO_INDEX;
		     link = profile->locations.items[link].caller) {
			unsigned rank =
				own_code_rank(profile, profile->locations.items[link].function);
			if (rank > best)
				call = (struct own_call){link, NO_INDEX};
			else if (rank && rank == best && call.caller == NO_INDEX &&
				 profile_function_at(profile, link)->name !=
					 profile_function_at(profile, call.location)->name)
				call.caller = link;
			best = MAX(best, rank);
		}
		if (best == CODE_WITH_SOURCE && call.caller != NO_INDEX)
			break;
	}
	return call;
}
