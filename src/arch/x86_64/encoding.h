/* What follows from an instruction's encoding alone, without knowing each instruction. That is a
 * hundred times as fast as Capstone, and covers all of AVX-512, of which Capstone 4 knows a part
 * and hand-written code without unwind tables is full. */
#pragma once

#include "arch/instructions.h"
#include "arch/x86_64/decoder.h"

/* An instruction with a VEX, EVEX or XOP prefix, as an OPERATION_OTHER with all that it clobbers.
 * Its size is 0 if `code` begins with no whole instruction of this kind. */
struct instruction encoding_read_vector(struct bytes code);

/* The length of any instruction, and where control goes after it. */
struct flow encoding_read_flow(struct bytes code);

/* Registers by their numbers in machine code, and what stands in for a base register. */
enum { CODE_RAX, CODE_RDX = 2, CODE_RSP = 4, CODE_RBP, CODE_RDI = 7, BASE_RIP = 16, BASE_NONE };

struct fields {
	uint8_t map;	 // 0 for the first; 1, 2 and 3 follow 0f, 0f 38 and 0f 3a
	uint8_t opcode;	 // in that map
	uint8_t prefix;	 // 0x66, 0xf2, 0xf3 or 0, also where VEX or EVEX implies it
	uint8_t reg, rm; // the latter is a register, or the base of an address
	bool has_operands, is_memory, has_index, is_vex;
	uint16_t vector_bits; // if it works on vector registers
	int32_t displacement;
	int32_t immediate; // of one byte or four
};

/* The parts of the one whole instruction that `code` is. */
struct fields encoding_read_fields(struct bytes code);
