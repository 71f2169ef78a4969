/* Rows of call frame information, and the rules that they reduce to. */
#pragma once

#include "arch/arch.h"
#include "dwarf/cfi_row.h"

/* All that the tables say about an address, with our numbers for registers. Expressions keep
 * DWARF's. */
struct unwind_row {
	const struct arch *arch;
	struct cfi_row rules;
	uint8_t return_register;
	bool is_signal_frame;
};

/* False if the entry is damaged. */
bool unwind_row_find(const struct arch *arch, const struct cfi_fde *fde, uint64_t elf_addr,
		     struct unwind_row *out);

/* Whether its function can return to an exception's handler, as libgcc's do. */
bool row_delivers_exceptions(const struct unwind_row *row);

/* Whether it gives the place that longjmp or setcontext is going to, which made no call. */
bool row_describes_saved_context(const struct unwind_row *row);

struct unwind_rule rule_from_row(const struct unwind_row *row);
struct unwind_rule rule_from_fde(const struct arch *arch, const struct cfi_fde *fde,
				 uint64_t elf_addr);
