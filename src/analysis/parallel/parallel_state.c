#include "analysis/parallel/parallel_state.h"

#include "analysis/parallel/time_kinds.h"
#include "base/containers/huge_pages.h"

const char *const parallel_state_keys[PARALLEL_STATE_COUNT] = {
	"computing",	   "mpi", "openmp_wait", "other_blocked",
	"openmp_overhead", "io",  "cpu_wait",	 "unknown"};

static const enum parallel_state states_of_kinds[TIME_KIND_COUNT] = {
	[TIME_COMPUTING] = PARALLEL_COMPUTING,
	[TIME_SYSTEM] = PARALLEL_COMPUTING,
	[TIME_PAGE_FAULT] = PARALLEL_COMPUTING,
	[TIME_IO] = PARALLEL_IO,
	[TIME_MPI] = PARALLEL_MPI,
	[TIME_OPENMP_BARRIER] = PARALLEL_OPENMP_WAIT,
	[TIME_OPENMP_IDLE] = PARALLEL_OPENMP_WAIT,
	[TIME_OPENMP_LOCK] = PARALLEL_OPENMP_WAIT,
	[TIME_OPENMP_OVERHEAD] = PARALLEL_OPENMP_OVERHEAD,
	[TIME_LOCK] = PARALLEL_BLOCKED,
	[TIME_INTERPRETER_LOCK] = PARALLEL_BLOCKED,
	[TIME_SPINNING] = PARALLEL_BLOCKED,
	[TIME_BLOCKED] = PARALLEL_BLOCKED,
	[TIME_CPU_WAIT] = PARALLEL_CPU_WAIT,
	[TIME_KERNEL_UNKNOWN] = PARALLEL_UNKNOWN,
	[TIME_NOT_SAMPLED] = PARALLEL_UNKNOWN,
};

struct error *parallel_states_init(struct parallel_states *states, const struct view *view)
{
	*states = (struct parallel_states){0};
	const struct profile *profile = view->profile;
	SCOPED(time_kinds_fini) struct time_kinds kinds = {0};
	TRY(time_kinds_init(&kinds, view, true));
	if (!kinds.of_stack)
		return NULL;
	states->mpi_entry = TAKE(kinds.mpi_entry);
	states->of_stack = huge_pages_calloc(profile->stacks.count, sizeof(*states->of_stack));
	if (!states->of_stack)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->stacks.count; i++)
		states->of_stack[i] = states_of_kinds[kinds.of_stack[i]];
	vec_each(total, &profile->totals)
		states->weights[states->of_stack[total->activity.stack]] += total->weight;
	return NULL;
}

void parallel_states_fini(struct parallel_states *states)
{
	free(TAKE(states->of_stack));
	free(TAKE(states->mpi_entry));
}
