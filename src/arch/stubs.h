/* Recognises, by their bytes, the few pieces of code that linkers and C libraries
 * leave without usable tables. These answers are certain, and need no disassembler. */
#pragma once

#include "arch/code.h"
#include "arch/rule.h"

/* Signal returns, the starts of threads and of coroutines. `pc` is a return
 * address, unadjusted, or else an instruction about to run. */
bool arch_stub_rule(const struct code_reader *code, uint64_t pc, bool is_return,
		    struct unwind_rule *out);

/* For an instruction in a procedure linkage table, whose bytes are `plt`. */
struct unwind_rule arch_plt_rule(struct bytes plt, uint64_t offset);

/* Whether pc is in a function of V8's baseline compiler that has yet to call for its frame. */
bool arch_precedes_shared_prologue(const struct code_reader *code, uint64_t pc);

/* Whether code begins as a C library's or a loader's _start does. */
bool arch_is_entry_stub(struct bytes code);

/* RETURN_SITE_CALL or RETURN_SITE_NONE. */
struct return_site arch_return_site(const struct code_reader *code, uint64_t addr);
