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

/* The first instruction of `code`, which lies at `addr` and is not empty. */
void arch_read_instruction(struct bytes code, uint64_t addr, struct code_instruction *out);

enum work_kind {
	WORK_OTHER,
	WORK_COPY,	  // sets a register or a slot of the frame, and computes nothing
	WORK_SCALAR,	  // floating-point arithmetic on one value
	WORK_SCALAR_MOVE, // of one such value
	WORK_VECTOR,	  // arithmetic on several values
	WORK_VECTOR_MOVE, // of a whole vector, other than a spill
	WORK_EITHER,	  // on whole vector registers, but as common in scalar code
};

struct work {
	uint16_t kind; // enum work_kind
	uint16_t vector_bits;
	bool is_on_data; // it has an operand in memory, other than in the frame or at a fixed
			 // address
};

struct work arch_instruction_work(const struct code_instruction *instruction);

struct jump_table {
	uint64_t addr;
	uint32_t count; // 0 if no check of the index tells
	uint8_t entry_size;
};

/* The table that a switch's computed jump goes by. `first` begins the array that holds `jump`. */
bool arch_find_jump_table(const struct code_instruction *first, const struct code_instruction *jump,
			  struct jump_table *out);

/* 0 if the entry cannot be read. */
uint64_t arch_jump_table_target(const struct code_reader *code, const struct jump_table *table,
				uint32_t entry);

enum code_style {
	STYLE_UNKNOWN,
	STYLE_PLAIN,	   // as without optimisation, though an optimiser might write it too
	STYLE_UNOPTIMISED, // no optimiser would leave it so
};

/* Of a whole function, from its entry on. */
enum code_style arch_code_style(const struct code_instruction *instructions, size_t count);
