/* The unwinder's ground truth: runs a program one instruction at a time, keeps
 * its true stack by watching each call and return, and unwinds at every step.
 *
 * It follows jumps out of functions, and switches between stacks that lie more
 * than 64 KB apart. During a switch, the stack on either side of it is true. */
#pragma once

#include <stdbool.h>

enum stepper_input {
	STEPPER_COPY,	 // all registers and a copy from the stack pointer up, as the kernel gives
	STEPPER_FETCH,	 // all registers, and memory on demand
	STEPPER_BLOCKED, // sp, pc and arguments, and only at system calls
};

struct stepper_counts {
	unsigned steps;
	unsigned wrong;	    // a frame is not the true one, or a "complete" stack lacks some
	unsigned cut;	    // true as far as it goes
	unsigned switching; // of those, the ones that say a switch is the reason
	unsigned inferred;  // whole and true, with an inferred frame
};

/* With `between_traps`, only what lies between the program's first two traps
 * (programs/trap.h) is stepped. The first few faults are printed. */
struct stepper_counts stepper_run(char *const *command, enum stepper_input input,
				  bool between_traps);
