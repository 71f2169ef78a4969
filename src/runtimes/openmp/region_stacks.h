/* Reads a profile's stacks for parallel regions, and joins a worker's stack to its leader's.
 *
 *     a leader:  main > solve > GOMP_parallel (the fork) > the body > ...
 *     a worker:  clone3 > start_thread (its root) > the runtime > the body > ...
 *
 * A worker that begins a nested region is a leader too. */
#pragma once

#include "base/containers/id_map.h"
#include "profile/profile.h"

struct module;

/* Each is a row of the stacks that this one goes through, or NO_INDEX. */
struct region_place {
	uint32_t root;	  // if it is a worker's
	uint32_t fork;	  // the innermost
	uint32_t body;	  // the first in the program's own code after those, as a number of ours
	uint32_t runtime; // the module that the worker serves
	bool is_thread_start;
};

struct region_symbol {
	uint64_t start;
	uint32_t body;
	bool is_fork, is_left_by_body;
};

/* Set the first three fields, and zero the rest. */
struct region_stacks {
	struct profile *profile;
	struct module *(*module_of)(void *context, uint32_t module_row); // may give NULL
	void *context;

	VEC(struct region_place) places; // by stack
	struct id_map functions;	 // by frame, in `symbols`
	VEC(struct region_symbol) symbols;
	struct id_map bodies; // by module and start
	struct id_map grafts; // by joint and stack
	VEC(uint32_t) path;
};

void region_stacks_fini(struct region_stacks *stacks);

/* Gives every stack that the profile has by now its place. */
MUST_USE struct error *region_stacks_update(struct region_stacks *stacks);

static inline const struct region_place *region_place_of(const struct region_stacks *stacks,
							 uint32_t stack)
{
	return &stacks->places.items[stack];
}

/* The place just outside a fork. */
static inline const struct region_place *region_outside(const struct region_stacks *stacks,
							uint32_t fork)
{
	return region_place_of(stacks, stacks->profile->stacks.items[fork].parent);
}

/* A joint is a leader's stack up to a fork, whose frame is marked as inferred. `outer_joint` is the
 * leader's own if that is a worker, or else NO_INDEX. */
MUST_USE struct error *region_stacks_joint(struct region_stacks *stacks, uint32_t fork,
					   uint32_t outer_joint, uint32_t *out);

/* Puts the joint in place of a worker's root. */
MUST_USE struct error *region_stacks_graft(struct region_stacks *stacks, uint32_t joint,
					   uint32_t stack, uint32_t *out);
