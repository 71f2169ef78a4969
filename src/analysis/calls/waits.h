/* Where threads were blocked: in which system call, and on whose behalf. */
#pragma once

#include "analysis/calls/call_tree.h"

struct wait {
	char call[32];	 // the system call, or "unknown"
	uint32_t state;	 // the group "[blocked: futex]"
	uint32_t waiter; // the nearest caller outside the C and C++ libraries, or NO_INDEX
	uint64_t blocked;
};

typedef VEC(struct wait) wait_list;

/* Appends them, longest first. */
struct error *waits_find(const struct call_tree *tree, wait_list *waits);
