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
enum { TOUCH_PERIOD = 67 };
#define TOUCHES_A_BLOCK (PAGE_BLOCK / TOUCH_PERIOD)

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
	bool is_huge;	  // and so any fault in it replaces its touch
	bool is_borrowed; // it had no touch, and has a copy of a neighbour's
	uint32_t count;
	struct touch touches[LARGEST_PAGE_BLOCK / TOUCH_PERIOD]; // the oldest first
};

/* Zeroed, it is empty. */
struct page_owners {
	VEC(struct page_block) blocks;
	struct id_map index;	      // by number
	uint64_t bytes;		      // of all touches
	touch_list replaced;	      // since the last check; their pages were freed, or moved
	struct touch latest_huge[16]; // by thread
	bool has_huge_pages;
};

void page_owners_fini(struct page_owners *owners);

/* NULL if there is none. Valid until a block is added. */
struct page_block *page_owners_find(const struct page_owners *owners, uint64_t number);

/* Adds a touch as it is, and gives its block. NULL without memory. */
struct page_block *page_owners_put(struct page_owners *owners, struct touch touch);

/* Adds a page fault that has just happened. False without memory. */
MUST_USE bool page_owners_touch(struct page_owners *owners, struct touch touch);

/* The same for a huge page, whose fault was sampled as one in `period`. */
MUST_USE bool page_owners_touch_huge(struct page_owners *owners, struct touch touch,
				     uint64_t period);

/* Drops the empty blocks, sorts the rest, and sums their bytes again. False without memory. */
MUST_USE bool page_owners_tidy(struct page_owners *owners);

/* Declares `item`, a pointer to each touch of a block in turn. */
#define block_each(item, block)                                      \
	for (__typeof__(*(block)->touches) *item = (block)->touches; \
	     item < (block)->touches + (block)->count; item++)
