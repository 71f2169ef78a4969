#include "analysis/summary/run_time.h"

#include "analysis/parallel/thread_lanes.h"
#include "analysis/source/own_code.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"

static const enum time_part parts_of_kinds[TIME_KIND_COUNT] = {
	[TIME_COMPUTING] = PART_COMPUTE,
	[TIME_SYSTEM] = PART_KERNEL,
	[TIME_PAGE_FAULT] = PART_KERNEL,
	[TIME_IO] = PART_IO,
	[TIME_MPI] = PART_MPI,
	[TIME_OPENMP_BARRIER] = PART_OPENMP_WAIT,
	[TIME_OPENMP_IDLE] = PART_OPENMP_WAIT,
	[TIME_OPENMP_LOCK] = PART_LOCK,
	[TIME_OPENMP_OVERHEAD] = PART_OPENMP_OVERHEAD,
	[TIME_LOCK] = PART_LOCK,
	[TIME_INTERPRETER_LOCK] = PART_LOCK,
	[TIME_SPINNING] = PART_OTHER_BLOCKED,
	[TIME_BLOCKED] = PART_OTHER_BLOCKED,
	[TIME_CPU_WAIT] = PART_CPU_WAIT,
	[TIME_KERNEL_UNKNOWN] = PART_KERNEL,
	[TIME_NOT_SAMPLED] = PART_UNKNOWN,
};

enum time_part run_time_part(const struct run_time *time, uint32_t stack)
{
	return parts_of_kinds[time->kinds.of_stack[stack]];
}

void run_time_fini(struct run_time *time)
{
	time_kinds_fini(&time->kinds);
	free(time->own);
	free(time->threads);
}

static void sum_totals(struct run_time *time)
{
	view_each_total(total, time->view) {
		struct thread_time *thread = &time->threads[total->activity.thread];
		enum time_kind kind = time->kinds.of_stack[total->activity.stack];
		time->in_kind[kind] += total->weight;
		thread->total += total->weight;
		thread->calls_mpi |= kind == TIME_MPI;
		thread->running += profile_state_is_wait(total->activity.state) ? 0 : total->weight;
		thread->working += WORKING_KINDS >> kind & 1 ? total->weight : 0;
		thread->runnable += kind == TIME_CPU_WAIT ? total->weight : 0;
	}
}

/* A recording without waits has only each thread's sum of those for a CPU, which no filter can
 * divide. */
static void add_stored_runnable(struct run_time *time)
{
	const struct profile *profile = time->view->profile;
	for (uint32_t i = 0; !time->view->is_filtered && i < profile->threads.count; i++) {
		uint64_t ns = time->threads[i].total ? profile->threads.items[i].runnable_ns : 0;
		time->threads[i].runnable += ns;
		time->threads[i].total += ns;
		time->in_kind[TIME_CPU_WAIT] += ns;
	}
}

static struct error *count_working_threads(struct run_time *time)
{
	const struct profile *profile = time->view->profile;
	AUTO(free) uint64_t *work = huge_pages_calloc(profile->threads.count, sizeof(*work));
	if (!work)
		return error_no_memory();
	uint64_t busiest = 0;
	for (uint32_t i = 0; i < profile->threads.count; i++)
		busiest = MAX(busiest, time->threads[i].running);
	for (uint32_t i = 0; i < profile->threads.count; i++)
		work[i] = time->threads[i].running > busiest / 20;
	return thread_lanes_count(profile, work, &time->working_threads);
}

static void measure_run(struct run_time *time)
{
	const struct profile *profile = time->view->profile;
	uint64_t longest = 0, awake = 0;
	vec_each(run, &profile->runs) {
		time->elapsed = MAX(time->elapsed, clock_excess(run->duration_ns, run->missing_ns));
		time->has_waits |= !!(run->flags & PROFILE_RUN_WALL);
	}
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		longest = MAX(longest, time->threads[i].total);
		time->running += time->threads[i].running;
		awake += time->threads[i].running + time->threads[i].runnable;
	}
	struct time_span span = time->view->span;
	if (!time->elapsed || time->view->is_narrowed)
		time->elapsed = MIN(time->elapsed ?: UINT64_MAX, longest);
	else if (time->view->is_filtered)
		time->elapsed = MIN(time->elapsed, span.to - span.from);
	time->all_asleep = clock_excess(time->elapsed, awake);
}

/* What MPI calls, such as a network's library, is not the user's code. */
static void disown_mpi(struct run_time *time)
{
	const struct profile *profile = time->view->profile;
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		if (parent != NO_INDEX && run_time_is(time, parent, TIME_BIT(TIME_MPI)))
			time->own[i] = time->own[parent];
	}
}

struct error *run_time_init(struct run_time *time, const struct view *view)
{
	*time = (struct run_time){.view = view};
	TRY(time_kinds_init(&time->kinds, view, false));
	TRY(own_code_find(view->profile, &time->own));
	disown_mpi(time);
	time->threads = huge_pages_calloc(view->profile->threads.count, sizeof(*time->threads));
	if (!time->threads)
		return error_no_memory();
	sum_totals(time);
	add_stored_runnable(time);
	measure_run(time);
	TRY(count_working_threads(time));
	for (enum time_kind kind = 0; kind < TIME_KIND_COUNT; kind++) {
		time->parts[parts_of_kinds[kind]] += time->in_kind[kind];
		time->whole += time->in_kind[kind];
	}
	return NULL;
}

struct life run_time_life(const struct run_time *time, uint32_t thread)
{
	const struct profile *profile = time->view->profile;
	const struct profile_thread *row = &profile->threads.items[thread];
	const struct profile_run *run =
		&profile->runs.items[profile->processes.items[row->process].run];
	struct life life = {.start = clock_since(row->start_time, run->start_time),
			    .end = row->end_time ? clock_since(row->end_time, run->start_time)
						 : run->duration_ns ?: time->elapsed};
	life.end = MAX(life.end, life.start);
	return life;
}
