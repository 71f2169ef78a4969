/* Finds the region that a worker was in, from the samples of its leader: the thread that begins a
 * region is inside it for as long as it lasts.
 *
 * Where the leader stays in one place for several samples, the worker was there. Regions that are
 * shorter than that cannot be told one from another, and the nearest sample would be in step with a
 * program that repeats itself. So there the worker's time is dealt out in the shares that the
 * leader's samples have, among the regions that run the same body. */
#pragma once

#include "runtimes/openmp/region_stacks.h"

/* Where a thread was at one moment. */
struct sighting {
	uint64_t time, length_ns; // that it stands for
	uint32_t stack;
	uint32_t joint;	  // if the thread is a worker, and has been placed; or NO_INDEX
	uint32_t context; // the caller of its outermost fork, or NO_INDEX
	bool is_steady;	  // its neighbours have the same
};

typedef VEC(struct sighting) sightings; // in the order of time

enum { OWED_CONTEXTS = 8 };

/* What is remembered of a worker between its samples. Zeroed, nothing is. */
struct worker_habits {
	uint32_t depth; // of its latest region, among the leader's nested ones
	double turn;	// from 0 to 1
	/* A worker is in a region for as long as its leader, and waits at the barrier for whatever
	 * part of that it does not work. Any other wait is idleness. */
	struct owed_time {
		int64_t ns;
		uint32_t fork, joint;
	} owed[OWED_CONTEXTS];
};

/* Set `stacks`, and zero the rest. */
struct matching {
	const struct region_stacks *stacks;
	struct id_map
		known_bodies; // that a leader has run, alone and paired with their forks' callers
};

struct match {
	uint32_t fork;	// NO_INDEX if there is none
	uint32_t joint; // of the sighting
};

void matching_fini(struct matching *matching);

/* Takes a thread's sightings in, before they are matched against. False without memory. */
MUST_USE bool matching_prepare(struct matching *matching, sightings *seen);

/* The body of the region that a worker itself was called for, or NO_INDEX while it waits. */
uint32_t matching_body_of(const struct matching *matching, uint32_t stack);

/* For a sighting of a worker. */
struct match matching_find(const struct matching *matching, const sightings *leader,
			   const struct sighting *worker, struct worker_habits *habits);
