/* Finds the user's stack of a sample, from whatever the sample carries. One thread at a time. */
#pragma once

#include "process/unwinder.h"
#include "recorder/pointer_chain.h"
#include "recorder/raw_event.h"

/* Zeroed, it needs only its fini. */
struct sample_unwinder {
	struct unwinder *unwinder;
	struct pointer_chain chain;
	struct unwind_frame lone_frame;
	struct script_walk *scripts; // made when first needed
};

/* It shares the tables of `sibling`, which must outlive it, unless that is NULL. */
MUST_USE struct error *sample_unwinder_init(struct sample_unwinder *unwinder,
					    const struct sample_unwinder *sibling);
void sample_unwinder_fini(struct sample_unwinder *unwinder);

/* The frames are valid until the next call. */
MUST_USE struct error *sample_unwind(struct sample_unwinder *unwinder,
				     const struct address_space *space,
				     const struct raw_sample *sample, struct unwind_stack *out);

/* Adds an interpreter's frames to a stack that `may_run_script`, for a thread that holds still. */
MUST_USE struct error *sample_add_scripts(struct sample_unwinder *unwinder,
					  const struct address_space *space, uint32_t tid,
					  struct unwind_stack *stack);
