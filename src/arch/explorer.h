/* Follows every path through a function once, with a symbolic machine on each.
 *
 * What comes after a call that never returns belongs to some other path or
 * function, and misleads. So paths that pass fewer calls are followed first.
 * In generated code the straight path is, for speed: a JIT compiler lays out the
 * way to the return first, and keeps such calls for the end. */
#pragma once

#include "arch/arch.h"
#include "arch/frame_state.h"

#define EXPLORER_MAX_PATHS 256
#define EXPLORER_SEEN_SLOTS 4096

struct path {
	uint64_t addr;
	struct frame_state frame;
};

struct explorer {
	struct analyzer *analyzer; // for its decoder
	unsigned flags, first_path, path_count, seen_count;
	struct path paths[EXPLORER_MAX_PATHS]; // a ring
	uint64_t seen[EXPLORER_SEEN_SLOTS];
};

/* Is shown each instruction before it runs. Returns true to end the search. */
typedef bool path_visitor(void *context, const struct path *path,
			  const struct instruction *instruction);

enum explore_flag {
	EXPLORE_AFTER_CALL = 1 << 0, // the start is a return address
	/* Go on after an indirect jump that no epilogue led up to. If it is a switch, one of
	 * its cases is likely to follow; if a tail call, a function that begins as it ends. */
	EXPLORE_CASES = 1 << 1,
	/* Assembly keeps its stack pointer in any register that it knows its own helpers to spare.
	 * If the way to a return relies on a register after a call, the call has spared it. */
	EXPLORE_TRUST_CALLS = 1 << 2,
};

/* Returns true if the visitor ended it; gives up after a few thousand instructions. */
bool explore(struct explorer *explorer, const struct code_place *place, uint64_t start,
	     unsigned flags, path_visitor *visit, void *context);
