/* An instruction, reduced to what it does to the stack, the registers and the flow of control. */
#pragma once

#include "arch/abi.h"

enum operation {
	OPERATION_OTHER,    // only `clobbers` holds
	OPERATION_COPY,	    // to = from + offset
	OPERATION_LOAD,	    // to = [from + offset]
	OPERATION_STORE,    // [to + offset] = from
	OPERATION_PUSH,	    // from
	OPERATION_POP,	    // to
	OPERATION_LEAVE,    // copy the frame pointer to the stack pointer, and pop it
	OPERATION_ALIGN,    // round the stack pointer down
	OPERATION_CALL,	    // anywhere
	OPERATION_JUMP,	    // by `offset`, from the next instruction
	OPERATION_BRANCH,   // the same, or not
	OPERATION_DISPATCH, // jump to where `from`, or a word in memory, says
	OPERATION_RETURN,
	OPERATION_STOP, // a trap, or bytes that are no instruction
};

struct instruction {
	uint8_t operation; // enum operation
	uint8_t size;
	int8_t to, from; // whole general registers, or NO_REGISTER
	int32_t offset;
	union {
		uint16_t clobbers; // a mask of registers
		uint32_t word;	   // on AArch64, all of it
	};
};
