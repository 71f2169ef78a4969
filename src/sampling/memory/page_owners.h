/* Which stack first touched each part of one process's memory.
 *
 * A stack for every page fault would slow the program by half, so we have one in TOUCH_PERIOD. Such
 * a touch is taken for that many pages at first. A check (page_check.h) then replaces the estimates
 * with what is there. Touches are kept by blocks of addresses, and a block holds no more than fit
 * it: so pages that are freed and touched again go to their new owner, with or without a check. */
#pragma once

#include "base/containers/id_map.h"
#include "os/resident.h"

// A prime, so as not to fall into step with a loop that fills several arrays.
enum { TOUCH_PERIOD = 31, TOUCHES_A_BLOCK = PAGE_BLOCK / TOUCH_PERIOD };

struct touch {
	uint64_t time;
	uint64_t page; // its address, divided by the size of a page
	uint32_t thread, stack;
	uint32_t place; // as recorder_hold_touch gave it; NO_INDEX once `stack` is known
	uint32_t bytes; // that it stands for
};

typedef VEC(struct touch) touch_list;

struct page_block {
	uint64_t number;
	bool is_huge;	  // so the latest check found it, or at least filled by very few faults
	bool is_borrowed; // it had no touch, and has a copy of a neighbour's
	uint32_t count;
	struct touch touches[TOUCHES_A_BLOCK]; // the oldest first
};

/* Zeroed, it is empty. */
struct page_owners {
	VEC(struct page_block) blocks;
	struct id_map index; // by number
	uint64_t bytes;	     // of all touches
	uint64_t checked_at;
};

void page_owners_fini(struct page_owners *owners);

/* NULL if there is none. Valid until a block is added. */
struct page_block *page_owners_find(const struct page_owners *owners, uint64_t number);

/* Adds a touch as it is, and gives its block. NULL without memory. */
struct page_block *page_owners_put(struct page_owners *owners, struct touch touch);

/* Adds a page fault that has just happened. False without memory. */
MUST_USE bool page_owners_touch(struct page_owners *owners, struct touch touch);

/* Drops the empty blocks, sorts the rest, and sums their bytes again. False without memory. */
MUST_USE bool page_owners_tidy(struct page_owners *owners);

/* Declares `item`, a pointer to each touch of a block in turn. */
#define block_each(item, block)                                      \
	for (__typeof__(*(block)->touches) *item = (block)->touches; \
	     item < (block)->touches + (block)->count; item++)
