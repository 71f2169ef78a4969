/* Finds the functions that a stack lacks because they left by a jump.
 *
 * If `a` calls `b`, which jumps to `c`, the stack shows a call from `a` to `c`. But the instruction
 * before the return address names `b`, and `b`'s own instructions show how it can get to `c`. A
 * call through a pointer names nothing, so there a tail call stays unseen. */
#pragma once

#include "runtimes/tail_calls/jump_paths.h"

/* Zeroed, it is ready. Modules must outlive it. */
struct tail_calls {
	struct call_targets targets;
	VEC(struct tail_chain) chains;
	struct id_map by_ends; // of a call site and a function: a chain, or NO_CHAIN
};

void tail_calls_fini(struct tail_calls *calls);

/* For the addresses of two neighbouring frames. Gives one of `chains`, or NO_INDEX. */
MUST_USE struct error *tail_calls_between(struct tail_calls *calls,
					  const struct address_space *space, uint64_t caller_addr,
					  uint64_t callee_addr, uint32_t *out);
