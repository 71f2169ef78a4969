/* What follows from an instruction's encoding alone, without knowing each instruction. That is a
 * hundred times as fast as Capstone, and covers all of AVX-512, of which Capstone 4 knows a part
 * and hand-written code without unwind tables is full. */
#pragma once

#include "arch/x86_64/decoder.h"

/* An instruction with a VEX, EVEX or XOP prefix, as an OPERATION_OTHER with all that it clobbers.
 * Its size is 0 if `code` begins with no whole instruction of this kind. */
struct instruction encoding_read_vector(struct bytes code);

enum flow_kind {
	FLOW_ON,      // to the next instruction
	FLOW_PADDING, // the same, and it is what fills the room between functions
	FLOW_BRANCH,  // to the next, or by `offset` from there
	FLOW_JUMP,    // by `offset`
	FLOW_END,     // a return, an indirect jump, a trap, or no instruction
};

struct flow {
	uint8_t kind; // enum flow_kind
	uint8_t size; // at least 1
	int32_t offset;
};

/* The length of any instruction, and where control goes after it. */
struct flow encoding_read_flow(struct bytes code);
