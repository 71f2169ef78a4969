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
