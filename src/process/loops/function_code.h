/* The instructions of one function, with those that its compiler moved far away as cold. */
#pragma once

#include "base/containers/vec.h"
#include "binary/elf_arch.h"
#include "symbols/module.h"

/* Zero it, and set the first two fields. It can be read into again and again. */
struct function_code {
	struct module *module;
	const struct arch *arch;
	VEC(struct code_instruction) instructions; // by address; none if there is no such function
	uint32_t entry, body_end;		   // the instructions that are not cold
	enum optimisation optimisation;		   // as the debug data has it
	bool is_outlined;
	uint32_t entry_line;
};

/* Reads the function that holds an address. */
MUST_USE struct error *function_code_read(struct function_code *code, uint64_t elf_addr);
void function_code_fini(struct function_code *code);

/* The instruction that holds an address, and the one that begins there; or NO_INDEX. */
uint32_t function_code_find(const struct function_code *code, uint64_t elf_addr);
uint32_t function_code_find_start(const struct function_code *code, uint64_t elf_addr);

static inline bool instruction_has_target(const struct code_instruction *instruction)
{
	return instruction->control == CONTROL_BRANCH || instruction->control == CONTROL_JUMP;
}
