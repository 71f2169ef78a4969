/* Interns an unwound stack: run-time addresses become frames of modules.
 *
 * A thread's outer frames seldom change between samples, so those that equal
 * its previous sample's cost one comparison each. That only saves look-ups:
 * every frame compared comes from this sample's own unwinding. */
#pragma once

#include "recorder/profile_rows.h"
#include "recorder/script_rows.h"
#include "runtimes/tail_calls/tail_calls.h"

enum { FRAME_MEMO_BITS = 12, STACK_MEMO_BITS = 12 };

struct memo {
	uint64_t key;
	uint32_t generation, row; // of the address space, and of the profile
};

/* Zeroed but for what its first three fields point to, it is ready. */
struct stack_builder {
	struct profile_rows *rows;
	struct module_registry *modules;
	struct script_rows scripts;
	struct tail_calls tail_calls;
	// The latest frames of files. The profile's own index of them is too large for the CPU's
	// cache.
	struct memo frames[1 << FRAME_MEMO_BITS];
	struct memo calls[1 << FRAME_MEMO_BITS];  // the chain of tail calls between two frames
	struct memo stacks[1 << STACK_MEMO_BITS]; // by fingerprint
};

void stack_builder_fini(struct stack_builder *builder);

/* For when some address has come to mean another frame. */
void stack_builder_forget_stacks(struct stack_builder *builder);

/* On any thread. A stack that has one and was seen lately is interned with a single look-up, which
 * moves that work from the recorder's thread to those that unwind. */
void stack_take_fingerprint(struct unwind_stack *stack);

/* Gives the profile's stack for the user frames, with the sample's kernel chain inside them. */
MUST_USE struct error *stack_build(struct stack_builder *builder, struct thread_rows *thread,
				   const struct address_space *space,
				   const struct unwind_stack *user, const struct raw_sample *sample,
				   uint32_t *out);
