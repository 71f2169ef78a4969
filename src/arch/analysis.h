/* Works out a frame's layout by reading its function's instructions.
 *
 * The surest way is to follow the code onward to a return, and see where that
 * takes its address from; it needs no symbols. A function that never returns is
 * followed from its start instead. Without Capstone nothing is learnt, and only
 * the frame pointer is left to try. */
#pragma once

#include "arch/code.h"
#include "arch/rule.h"

struct code_place {
	const struct code_reader *code;
	uint64_t pc;
	bool is_return;		 // pc is a return address
	bool is_generated;	 // by a JIT compiler
	uint64_t function_start; // 0 if unknown
	uint64_t function_end;	 // or any address that it cannot run on into; 0 if unknown
	uint64_t program_entry;	 // 0 unless the place may be in the program's first function
};

struct analyzer;

/* NULL without memory. One thread at a time. */
struct analyzer *analyzer_new(void);
void analyzer_free(struct analyzer *analyzer);

/* A RULE_GUESS, or the end of a complete stack. */
struct unwind_rule analyzer_guess_rule(struct analyzer *analyzer, const struct code_place *place);

/* Needs function_start, and a pc within the instruction. */
struct frame_size analyzer_frame_size(struct analyzer *analyzer, const struct code_place *place);
