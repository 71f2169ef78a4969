/* Works out a frame's layout by reading its function's instructions.
 *
 * The surest way is to follow the code onward to a return, and see where that
 * takes its address from; it needs no symbols. A function that never returns is
 * followed from its start instead. Of x86-64 nothing is learnt without Capstone,
 * and only the frame pointer is left to try. */
#pragma once

#include "arch/code.h"
#include "arch/rule.h"

struct code_place {
	const struct arch *arch;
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

/* Tables that were written for exceptions alone are right only at calls and entries. */
struct call_rules {
	/* Whether those of the place's function go further, and describe an epilogue. */
	bool (*are_exact)(void *context);
	/* The rule at a call or an entry. False if no table has it. */
	bool (*find)(void *context, uint64_t addr, struct unwind_rule *out);
	void *context;
};

struct references {
	uint64_t last_taken; // the highest address that is loaded into a register, or 0
	bool has_call;
};

/* Tables are missing or wrong at the entries of fibers, so the instructions are asked. */
struct fiber_analysis {
	/* Whether the code at pc has no caller to go back to. A tracer's trampoline, which stands
	 * in for a true return address, has one. */
	bool (*is_dead_end)(struct analyzer *analyzer, const struct code_place *place);

	/* For a return address: whether the function has moved to another stack before its call,
	 * and never returns. Needs function_start. */
	bool (*has_started_fiber)(struct analyzer *analyzer, const struct code_place *place);

	/* The most that the function can be, if nothing calls it directly. `rule` is what its
	 * tables say at the place, or NULL. */
	enum entry_kind (*entry_kind)(struct analyzer *analyzer, const struct code_place *place,
				      const struct unwind_rule *rule);

	/* Adds what the instructions in `code` do with the addresses from `first` to `last`. */
	void (*find_references)(struct bytes code, uint64_t code_addr, uint64_t first,
				uint64_t last, struct references *out);
};
