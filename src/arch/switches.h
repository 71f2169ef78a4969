/* Code that moves between stacks: the switches and entries of fibers, and the
 * delivery of exceptions. Tables are missing or wrong there, so the instructions
 * are asked. Without Capstone the analyzer's answers are all negative. */
#pragma once

#include "arch/analysis.h"

/* For a function that can return to an exception handler: whether it has begun to
 * overwrite its saved registers and return address with the handler's. */
bool analyzer_is_installing_handler(struct analyzer *analyzer, const struct code_place *place);

/* Whether a function that loads its stack pointer has pushed something, or done the load. Needs
 * both bounds of the function. */
bool analyzer_is_amid_switch(struct analyzer *analyzer, const struct code_place *place);

/* Whether the code at pc has no caller to go back to. A tracer's trampoline, which stands in
 * for a true return address, has one. */
bool analyzer_is_dead_end(struct analyzer *analyzer, const struct code_place *place);

/* For a return address: whether the function has moved to another stack before its call, and
 * never returns. Needs function_start. */
bool analyzer_has_started_fiber(struct analyzer *analyzer, const struct code_place *place);

/* The most that the function can be, if nothing calls it directly. `rule` is what its tables say
 * at the place, or NULL. */
enum entry_kind analyzer_entry_kind(struct analyzer *analyzer, const struct code_place *place,
				    const struct unwind_rule *rule);

struct references {
	uint64_t last_taken; // the highest address that is loaded into a register, or 0
	bool has_call;
};

/* Adds what the instructions in `code` do with the addresses from `first` to `last`. */
void arch_find_references(struct bytes code, uint64_t code_addr, uint64_t first, uint64_t last,
			  struct references *out);
