/* What the search for loops needs to know of instructions: where control goes, what work they do,
 * and whether an optimiser has been over them. */
#pragma once

#include <stdbool.h>

#include "arch/code.h"

enum control {
	CONTROL_ON, // to the next instruction
	CONTROL_PADDING,
	CONTROL_CALL,
	CONTROL_BRANCH, // to the next, or to `target`
	CONTROL_JUMP,	// to `target`
	CONTROL_COMPUTED_JUMP,
	CONTROL_END,
};

struct code_instruction {
	uint64_t addr, target;
	const uint8_t *bytes;
	uint8_t size;	 // at least 1
	uint8_t control; // enum control
	bool is_target;	 // of a jump; for the caller to set
};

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

enum work_kind {
	WORK_OTHER,
	WORK_COPY,	  // sets a register or a slot of the frame, and computes nothing
	WORK_SCALAR,	  // floating-point arithmetic on one value
	WORK_SCALAR_MOVE, // of one such value
	WORK_VECTOR,	  // arithmetic on several values
	WORK_VECTOR_MOVE, // of a whole vector, other than a spill
	WORK_EITHER,	  // on whole vector registers, but as common in scalar code
};

/* As wide as the CPU's vectors, which its code does not say. No other is wider. */
#define SCALABLE_VECTOR UINT16_MAX

struct work {
	uint16_t kind;	      // enum work_kind
	uint16_t vector_bits; // or SCALABLE_VECTOR
	bool is_on_data;      // it has an operand in memory, other than in the frame or at a fixed
			      // address
};

/* An entry stands for base + (entry << shift). */
struct jump_table {
	uint64_t addr, base;
	uint32_t count; // 0 if no check of the index tells
	uint8_t entry_size, shift;
	bool is_signed;
};

/* 0 if the entry cannot be read. */
uint64_t jump_table_target(const struct code_reader *code, const struct jump_table *table,
			   uint32_t entry);

enum code_style {
	STYLE_UNKNOWN,
	STYLE_PLAIN,	   // as without optimisation, though an optimiser might write it too
	STYLE_UNOPTIMISED, // no optimiser would leave it so
};
