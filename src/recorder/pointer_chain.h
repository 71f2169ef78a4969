/* Makes a stack of the return addresses that someone else found by following frame pointers.
 *
 * Such a walk takes the frame pointer for that of the function in hand. Where that has set up no
 * frame, yet or at all, the pointer is an ancestor's, and the walk steps over at least one caller.
 * The unwind tables tell where this happened, and a frame that stands for the unknown caller goes
 * in there, so that no false call appears. */
#pragma once

#include "base/containers/id_map.h"
#include "process/address_space.h"
#include "process/unwind_module.h"
#include "unwind/sample.h"

struct chain_module {
	struct unwind_module tables;
	struct id_map verdicts; // by address
};

/* Zeroed, it is ready. Modules must outlive it. */
struct pointer_chain {
	struct analyzer *analyzer;
	VEC(struct chain_module) modules; // by id
	VEC(struct unwind_frame) frames;
};

void pointer_chain_fini(struct pointer_chain *chain);

/* `addresses` begin with the sampled one, and there is at least that. The frames are valid until
 * the next call. */
MUST_USE struct error *pointer_chain_check(struct pointer_chain *chain,
					   const struct address_space *space,
					   const uint64_t *addresses, size_t count,
					   struct unwind_stack *out);
