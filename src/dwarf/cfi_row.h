/* Runs an entry's instructions up to an address, which yields the rules there. */
#pragma once

#include "dwarf/cfi.h"

/* The general registers and the return address. Rules for the others are dropped. */
#define CFI_COLUMNS 34

enum cfi_rule_kind {
	CFI_UNSPECIFIED, // the ABI decides
	CFI_UNDEFINED,
	CFI_SAME_VALUE,
	CFI_AT_OFFSET,	      // saved at CFA + offset
	CFI_VALUE_OFFSET,     // CFA + offset itself
	CFI_REGISTER,	      // the value of `reg`, plus `offset`
	CFI_AT_EXPRESSION,    // saved where the expression says
	CFI_VALUE_EXPRESSION, // the expression's value
};

struct cfi_rule {
	uint8_t kind; // enum cfi_rule_kind
	uint8_t reg;  // CFI_COLUMNS for any that is not tracked
	uint16_t expression_size;
	int32_t offset;
	const uint8_t *expression; // borrowed from the table
};

static inline bool cfi_rule_is_unchanged(const struct cfi_rule *rule)
{
	return rule->kind == CFI_UNSPECIFIED || rule->kind == CFI_SAME_VALUE;
}

struct cfi_row {
	/* The canonical frame address: the caller's stack pointer. CFI_REGISTER or
	 * CFI_VALUE_EXPRESSION, or CFI_UNSPECIFIED if the entry never says. */
	struct cfi_rule cfa;
	struct cfi_rule columns[CFI_COLUMNS];
};

/* False if the instructions are damaged. */
bool cfi_find_row(const struct cfi_fde *fde, uint64_t elf_addr, struct cfi_row *out);

/* Whether the entry ever restores a register. One that is meant for exceptions alone does
 * not, and holds only at calls. */
bool cfi_describes_epilogue(const struct cfi_fde *fde);
