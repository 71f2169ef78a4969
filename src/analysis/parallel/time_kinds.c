#include "analysis/parallel/time_kinds.h"

#include "analysis/parallel/code_kinds.h"
#include "analysis/source/frame_kinds.h"
#include "base/containers/huge_pages.h"

static bool is_openmp(enum time_kind kind)
{
	return kind >= TIME_OPENMP_BARRIER && kind <= TIME_OPENMP_OVERHEAD;
}

/* For a call that the OpenMP runtime makes in order to wait. */
static enum time_kind waiting_in_openmp(enum time_kind caller)
{
	return caller == TIME_OPENMP_OVERHEAD ? TIME_OPENMP_BARRIER : caller;
}

static enum time_kind next_kind(enum time_kind caller, enum code_kind code, bool is_under_script)
{
	if (caller == TIME_IO || code == CODE_MPI_FILE)
		return TIME_IO;
	if (caller == TIME_MPI || caller == TIME_LOCK || caller == TIME_INTERPRETER_LOCK ||
	    caller == TIME_SPINNING || (caller == TIME_PAGE_FAULT && code != CODE_OWN))
		return caller;
	switch (code) {
	case CODE_MPI:
		return TIME_MPI;
	case CODE_OPENMP:
		return is_openmp(caller) ? caller : TIME_OPENMP_BARRIER;
	case CODE_OPENMP_WAIT:
		return is_openmp(caller) ? waiting_in_openmp(caller) : TIME_OPENMP_BARRIER;
	case CODE_OPENMP_IDLE:
		return TIME_OPENMP_IDLE;
	case CODE_OPENMP_LOCK:
		return TIME_OPENMP_LOCK;
	case CODE_OPENMP_OVERHEAD:
		return TIME_OPENMP_OVERHEAD;
	case CODE_LIBRARY:
		return caller;
	case CODE_ALLOCATOR:
		return is_openmp(caller) ? TIME_OPENMP_OVERHEAD : caller;
	case CODE_LOCK:
		return is_openmp(caller) ? caller : TIME_LOCK;
	case CODE_CONDITION: // Python's own locks are semaphores, so this is its global one
		return is_under_script ? TIME_INTERPRETER_LOCK : caller;
	case CODE_INTERPRETER_LOCK:
		return TIME_INTERPRETER_LOCK;
	case CODE_SPINNING:
		return TIME_SPINNING;
	case CODE_IO_CALL:
		return TIME_IO;
	case CODE_PAGE_FAULT:
		return is_openmp(caller) ? caller : TIME_PAGE_FAULT;
	case CODE_KERNEL:
		return is_openmp(caller) ? caller : TIME_SYSTEM;
	case CODE_WAIT_CALL:
		return is_openmp(caller) ? waiting_in_openmp(caller) : TIME_SYSTEM;
	case CODE_BLOCKED:
	case CODE_BLOCKED_ON_FUTEX:
		return is_openmp(caller) ? waiting_in_openmp(caller) : TIME_BLOCKED;
	case CODE_RUNNABLE:
		return TIME_CPU_WAIT;
	case CODE_KERNEL_UNKNOWN:
		return TIME_KERNEL_UNKNOWN;
	case CODE_NOT_SAMPLED:
		return TIME_NOT_SAMPLED;
	default:
		return TIME_COMPUTING;
	}
}

/* A thread that is alone in its process has nobody to wait for. Imports may know no threads. */
static bool has_several_threads(const struct profile *profile)
{
	return profile->threads.count > profile->processes.count ||
	       (profile->threads.count && !profile->threads.items[0].tid);
}

static bool is_script(const struct profile *profile, uint32_t stack)
{
	struct profile_stack row = profile->stacks.items[stack];
	return row.parent != NO_INDEX && profile->frames.items[row.frame].origin == FRAME_SCRIPT;
}

struct error *time_kinds_init(struct time_kinds *kinds, const struct view *view, bool only_parallel)
{
	const struct profile *profile = view->profile;
	AUTO(free) uint8_t *codes = NULL;
	bool is_parallel;
	TRY(code_kinds_find(view, &codes, &is_parallel));
	if (only_parallel && !is_parallel)
		return NULL;
	uint8_t *of = kinds->of_stack = huge_pages_calloc(profile->stacks.count, sizeof(*of));
	uint32_t *entry = kinds->mpi_entry =
		huge_pages_calloc(profile->stacks.count, sizeof(*entry));
	if (!of || !entry)
		return error_no_memory();
	bool can_wait = has_several_threads(profile);
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		entry[i] = NO_INDEX;
		if (stack.parent == NO_INDEX)
			continue;
		enum code_kind code = codes[stack.frame];
		of[i] = next_kind(of[stack.parent], code,
				  code == CODE_CONDITION && is_script(profile, stack.parent));
		if (code == CODE_BLOCKED_ON_FUTEX && of[i] == TIME_BLOCKED && can_wait &&
		    script_takes_lock(profile, i))
			of[i] = TIME_LOCK;
		if (is_openmp(of[i]) && !can_wait)
			of[i] = TIME_OPENMP_OVERHEAD;
		if ((of[i] == TIME_LOCK || of[i] == TIME_INTERPRETER_LOCK) &&
		    profile->threads.count == 1 && !can_wait)
			of[i] = TIME_COMPUTING;
		if (of[i] == TIME_MPI)
			entry[i] = of[stack.parent] == TIME_MPI
					   ? entry[stack.parent]
					   : profile_outermost(
						     profile,
						     profile->frames.items[stack.frame].location);
	}
	return NULL;
}

void time_kinds_fini(struct time_kinds *kinds)
{
	free(TAKE(kinds->of_stack));
	free(TAKE(kinds->mpi_entry));
}
