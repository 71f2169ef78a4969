/* Interns an unwound stack: run-time addresses become frames of modules.
 *
 * A thread's outer frames seldom change between samples, so those that equal
 * its previous sample's cost one comparison each. That only saves look-ups:
 * every frame compared comes from this sample's own unwinding. */
#pragma once

#include "record/module_registry.h"

/* The address of a frame that stands for callers that a walk stepped over. */
#define STACK_UNKNOWN_CALLER UINT64_MAX

/* Gives the profile's stack for the user frames, with the sample's kernel chain inside them. */
MUST_USE struct error *stack_build(struct module_registry *modules, struct task_thread *thread,
				   const struct unwind_stack *user, const struct raw_sample *sample,
				   uint32_t *out);
