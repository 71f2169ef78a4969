/* How the working threads' time divides: the base of a summary and of all its findings. All figures
 * are nanoseconds. */
#pragma once

#include "analysis/parallel/time_kinds.h"

enum time_part {
	PART_COMPUTE,
	PART_KERNEL,
	PART_IO,
	PART_MPI,
	PART_OPENMP_WAIT,
	PART_OPENMP_OVERHEAD,
	PART_LOCK,
	PART_CPU_WAIT,
	PART_OTHER_BLOCKED,
	PART_UNKNOWN,
	PART_COUNT,
};

/* The kinds that get something done, and so cannot simply be left out. */
#define WORKING_KINDS                                                                   \
	(TIME_BIT(TIME_COMPUTING) | TIME_BIT(TIME_SYSTEM) | TIME_BIT(TIME_PAGE_FAULT) | \
	 TIME_BIT(TIME_IO))

struct thread_time {
	uint64_t total, running, working, runnable;
	bool calls_mpi;
};

struct run_time {
	const struct view *view;
	struct time_kinds kinds;
	uint32_t *own; // by stack: see own_code.h
	struct thread_time *threads;
	uint64_t in_kind[TIME_KIND_COUNT], parts[PART_COUNT], whole;
	uint64_t running;
	uint64_t elapsed;
	uint64_t all_asleep;	  // the least part of that in which no thread ran or wanted to
	uint32_t working_threads; // the most at one time
	bool has_waits;		  // it was recorded with --wall
};

/* The view must be of time. */
struct error *run_time_init(struct run_time *time, const struct view *view);
void run_time_fini(struct run_time *time);

enum time_part run_time_part(const struct run_time *time, uint32_t stack);

static inline bool run_time_is(const struct run_time *time, uint32_t stack, unsigned kinds)
{
	return kinds >> time->kinds.of_stack[stack] & 1;
}

/* When a thread lived, from the start of its run. */
struct life {
	uint64_t start, end;
};

struct life run_time_life(const struct run_time *time, uint32_t thread);

static inline uint32_t run_time_process(const struct run_time *time, uint32_t thread)
{
	return time->view->profile->threads.items[thread].process;
}
