/* Rows of call frame information, and the rules that they reduce to. */
#pragma once

#include "arch/rule.h"
#include "dwarf/cfi_row.h"

/* All that the tables say about an address. */
struct unwind_row {
	struct cfi_row rules;
	uint8_t return_register;
	bool is_signal_frame;
};

/* False if the entry is damaged. */
bool unwind_row_find(const struct cfi_fde *fde, uint64_t elf_addr, struct unwind_row *out);

struct unwind_rule rule_from_fde(const struct cfi_fde *fde, uint64_t elf_addr);
