/* How a frame was found, and why a stack ends: the words that the unwinder and
 * the profile share. Files store these numbers, so they are only ever added to. */
#pragma once

#include <stdbool.h>

enum frame_origin {
	FRAME_SAMPLED = 0,	 // the sampled instruction itself
	FRAME_TABLES = 1,	 // a caller, by unwind tables
	FRAME_INTERRUPTED = 2,	 // the instruction that a signal or a kernel entry interrupted
	FRAME_KERNEL_CHAIN = 3,	 // a caller, from the kernel's own unwinder
	FRAME_FRAME_POINTER = 4, // a caller, inferred from a frame pointer
	FRAME_INSTRUCTIONS = 5,	 // a caller, inferred by reading the callee's instructions
	FRAME_SCRIPT = 6,	 // of interpreted code, read from its interpreter
	FRAME_TAIL_CALL = 7,	 // a jump to its callee, inferred from the call before it
	FRAME_OTHER_THREAD =
		8, // where a parallel region began, inferred from that thread's samples
};

static inline bool frame_origin_is_inferred(enum frame_origin origin)
{
	return origin == FRAME_FRAME_POINTER || origin == FRAME_INSTRUCTIONS ||
	       origin == FRAME_TAIL_CALL || origin == FRAME_OTHER_THREAD;
}

enum stack_end {
	STACK_COMPLETE = 0,	     // it reached the thread's entry
	STACK_CUT_COPY_ENDED = 1,    // it runs on past the bytes that the kernel copied
	STACK_CUT_NO_TABLES = 2,     // code without unwind tables
	STACK_CUT_BAD_TABLES = 3,    // damaged tables, or rules that lead nowhere
	STACK_CUT_UNMAPPED = 4,	     // an address in no known mapping
	STACK_CUT_UNREADABLE = 5,    // the stack's memory could not be read
	STACK_CUT_NO_REGISTER = 6,   // a rule needs a register whose value is unknown
	STACK_CUT_32_BIT = 7,	     // a 32-bit process
	STACK_CUT_TOO_DEEP = 8,	     // past the limit on frames
	STACK_CUT_NO_USER_STATE = 9, // in the kernel, while the process had no user stack
	STACK_CUT_NO_FILE = 10,	     // the file with the code's tables could not be opened
	STACK_CUT_NOT_RECORDED = 11, // the source of the profile holds no callers
	STACK_CUT_DAMAGED = 12,	     // its callers were in a part of the profile that is lost
	STACK_CUT_CHAIN_ENDED = 13,  // an imported chain of frame pointers ends before the entry
	STACK_CUT_SWITCHING = 14,    // on the way to another fiber, or to an exception's handler
};

/* The REASON of "[cut: REASON]". Codes of a later release read "unknown reason". */
const char *stack_end_name(enum stack_end end);

/* One sentence on what the user can do about it. */
const char *stack_end_advice(enum stack_end end);
