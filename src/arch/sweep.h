/* Finds where a function ends in code that has neither symbols nor unwind tables. */
#pragma once

#include "arch/arch.h"

/* No function is taken to be longer. */
#define SWEEP_MAX_FUNCTION 32768

struct sweeper;

/* NULL without memory; release it with free(). One thread at a time. */
struct sweeper *sweeper_new(const struct arch *arch);

/* Offsets into the code that was given. */
struct swept_function {
	size_t start, end;
};

/* The first function in `code`, which is not empty: after any padding, the unbroken run of
 * instructions that control can reach from there. Its end is above 0. A part that only a
 * table of jumps leads to comes out as a function of its own, and padding alone as an empty one. */
struct swept_function sweeper_next(struct sweeper *sweeper, struct bytes code);
