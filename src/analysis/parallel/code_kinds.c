#include "analysis/parallel/code_kinds.h"

#include "analysis/waits/object_kinds.h"
#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"

static enum code_kind code_of_module(const struct profile *profile, uint32_t row)
{
	const char *name = profile_module_name(profile, row);
	if (profile->modules.items[row].kind == PROFILE_MODULE_KERNEL)
		return CODE_KERNEL;
	if (module_is_mpi(name))
		return CODE_MPI;
	if (openmp_is_runtime(name))
		return CODE_OPENMP;
	return module_is_system(name) ? CODE_LIBRARY : CODE_OWN;
}

static enum code_kind code_of_openmp(const char *name)
{
	static const enum code_kind of_role[OPENMP_ROLE_COUNT] = {
		[OPENMP_UNKNOWN] = CODE_OPENMP,
		[OPENMP_BARRIER] = CODE_OPENMP_WAIT,
		[OPENMP_LOCK] = CODE_OPENMP_LOCK,
		[OPENMP_IDLE] = CODE_OPENMP_IDLE,
		[OPENMP_OVERHEAD] = CODE_OPENMP_OVERHEAD};
	enum openmp_role role = openmp_role_of(name);
	bool waits = text_has_any(
		name, ANY_OF("kmp_wait", "kmp_flag", "do_spin", "do_wait", "_yield", "suspend"));
	return !role && waits ? CODE_OPENMP_WAIT : of_role[role];
}

static enum code_kind code_of_call(const char *call, enum code_kind otherwise)
{
	if (text_starts_with_any(call, ANY_OF("read", "write", "pread", "pwrite", "open", "close",
					      "fsync", "fdatasync", "ftruncate", "fallocate",
					      "unlink", "sync", "msync", "lseek", "getdents",
					      "newfstat", "stat", "rename", "copy_file_range")))
		return CODE_IO_CALL;
	if (otherwise == CODE_BLOCKED)
		return text_starts_with(call, "futex") ? CODE_BLOCKED_ON_FUTEX : CODE_BLOCKED;
	if (text_starts_with(call, PROFILE_PAGE_FAULT))
		return CODE_PAGE_FAULT;
	return text_starts_with_any(call, ANY_OF("futex", "sched_yield")) ? CODE_WAIT_CALL
									  : otherwise;
}

/* For the frames of analysis/view.h. */
static enum code_kind code_of_state(const char *name)
{
	if (text_starts_with(name, "[kernel"))
		return CODE_KERNEL_UNKNOWN;
	if (text_starts_with(name, "[not"))
		return CODE_NOT_SAMPLED;
	if (text_starts_with(name, "[waiting"))
		return CODE_RUNNABLE;
	return code_of_call((strchr(name, ' ') ?: " ") + 1,
			    text_starts_with(name, "[blocked") ? CODE_BLOCKED : CODE_KERNEL);
}

static enum code_kind code_in_kernel(const char *name)
{
	const char *entry = text_starts_with(name, "__") ? strstr(name, "_sys_") : NULL;
	if (entry)
		return code_of_call(entry + strlen("_sys_"), CODE_KERNEL);
	return strstr(name, "page_fault") ? CODE_PAGE_FAULT : CODE_KERNEL;
}

/* Names serve where a library is linked statically. */
static enum code_kind code_of_function(const char *name, enum code_kind of_module)
{
	if (of_module == CODE_KERNEL)
		return code_in_kernel(name);
	if (text_starts_with_any(name, ANY_OF("MPI_File_", "PMPI_File_")))
		return CODE_MPI_FILE;
	if (of_module == CODE_OWN && text_starts_with_any(name, ANY_OF("MPI_", "PMPI_")))
		return CODE_MPI;
	if (of_module == CODE_OPENMP ||
	    (of_module == CODE_OWN &&
	     text_starts_with_any(name, ANY_OF("GOMP_", "gomp_", "__kmp"))))
		return code_of_openmp(name);
	if (text_starts_with_any(name, ANY_OF("tMPI_Event_wait", "tMPI_Barrier")))
		return CODE_SPINNING;
	if (text_equal(name, "take_gil"))
		return CODE_INTERPRETER_LOCK;
	if (of_module != CODE_MPI && function_takes_lock(name))
		return CODE_LOCK;
	if (of_module == CODE_LIBRARY &&
	    text_has_any(name, ANY_OF("pthread_cond_timedwait", "pthread_cond_wait")))
		return CODE_CONDITION;
	if (of_module == CODE_LIBRARY && text_has_any(name, ANY_OF("malloc", "calloc", "free")))
		return CODE_ALLOCATOR;
	return of_module;
}

static void classify_functions(const struct view *view, uint8_t *modules, uint8_t *functions)
{
	const struct profile *profile = view->profile;
	for (uint32_t i = 0; i < profile->modules.count; i++)
		modules[i] = code_of_module(profile, i);
	for (uint32_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.items[i];
		const char *name = profile_text(profile, function->name);
		if (view->waiting_functions && view->waiting_functions[i])
			functions[i] = CODE_SPINNING;
		else if (profile_module_is_state(profile, function->module))
			functions[i] = code_of_state(name);
		else
			functions[i] = code_of_function(name, modules[function->module]);
	}
}

/* A frame goes by the function that the compiler emitted, unless one that waits is inlined there.
 */
struct error *code_kinds_find(const struct view *view, uint8_t **out, bool *is_parallel)
{
	const struct profile *profile = view->profile;
	AUTO(free) uint8_t *modules = malloc(profile->modules.count + 1ULL);
	AUTO(free) uint8_t *functions = malloc(profile->functions.count + 1ULL);
	AUTO(free) uint8_t *locations = malloc(profile->locations.count + 1ULL);
	uint8_t *codes = *out = huge_pages_calloc(profile->frames.count, sizeof(*codes));
	if (!modules || !functions || !locations || !codes)
		return error_no_memory();
	classify_functions(view, modules, functions);
	for (uint32_t i = 0; i < profile->locations.count; i++) {
		const struct profile_location *location = &profile->locations.items[i];
		enum code_kind own = functions[location->function];
		bool decides = location->caller == NO_INDEX || own == CODE_SPINNING ||
			       own == CODE_LOCK || own == CODE_INTERPRETER_LOCK;
		locations[i] = decides ? own : locations[location->caller];
	}
	*is_parallel = false;
	vec_each(frame, &profile->frames) {
		enum code_kind code = *codes++ = locations[frame->location];
		*is_parallel |= code >= CODE_MPI && code <= CODE_SPINNING;
	}
	return NULL;
}
