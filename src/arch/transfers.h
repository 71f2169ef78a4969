/* Where calls and jumps go, as far as their own bytes say. */
#pragma once

#include <stdbool.h>

#include "arch/code.h"

struct transfer {
	enum {
		TRANSFER_DIRECT,
		TRANSFER_BY_SLOT, // `target` is the address of a word that says where
		TRANSFER_COMPUTED,
	} kind;
	uint64_t addr, target; // the first is the instruction's own
};

/* The call that ends at `return_addr`. */
struct transfer arch_call_before(const struct code_reader *code, uint64_t return_addr);

/* Goes through one function's instructions, and gives the next jump that may leave it. *offset
 * begins at 0, and `code` lies at `addr`. False at the end. */
bool arch_next_exit(struct bytes code, uint64_t addr, size_t *offset, struct transfer *out);
