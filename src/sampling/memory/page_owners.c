#include "sampling/memory/page_owners.h"

#include "base/containers/sort.h"

void page_owners_fini(struct page_owners *owners)
{
	vec_fini(&owners->blocks);
	vec_fini(&owners->replaced);
	id_map_fini(&owners->index);
}

struct page_block *page_owners_find(const struct page_owners *owners, uint64_t number)
{
	uint32_t place = id_map_get(&owners->index, number);
	return place == NO_INDEX ? NULL : &owners->blocks.items[place];
}

static void remove_touch(struct page_owners *owners, struct page_block *block, struct touch *touch)
{
	enum { MOST_REPLACED = 1 << 14 };
	// Without them, memory that was moved is unexplained.
	bool was_guess = block->is_borrowed && !block->is_huge;
	if (!was_guess && owners->replaced.count < MOST_REPLACED &&
	    vec_reserve(&owners->replaced, 1))
		owners->replaced.items[owners->replaced.count++] = *touch;
	owners->bytes -= touch->bytes;
	block->count--;
	memmove(touch, touch + 1, (block->touches + block->count - touch) * sizeof(*touch));
}

static void empty_block(struct page_owners *owners, struct page_block *block)
{
	while (block->count)
		remove_touch(owners, block, block->touches);
	block->is_huge = block->is_borrowed = false;
}

/* The oldest that is near, so that a buffer that comes and goes leaves its neighbours alone. */
static struct touch *replaced_by(struct page_block *block, uint64_t page)
{
	block_each(old, block)
		if (MAX(old->page, page) - MIN(old->page, page) < TOUCH_PERIOD)
			return old;
	return block->touches;
}

struct page_block *page_owners_put(struct page_owners *owners, struct touch touch)
{
	uint64_t number = touch.page / PAGE_BLOCK;
	struct page_block *block = page_owners_find(owners, number);
	if (!block) {
		if (!vec_push(&owners->blocks, (struct page_block){.number = number}) ||
		    !id_map_set(&owners->index, number, owners->blocks.count - 1))
			return NULL;
		block = vec_last(&owners->blocks);
	}
	if (block->count == TOUCHES_A_BLOCK)
		remove_touch(owners, block, replaced_by(block, touch.page));
	block->touches[block->count++] = touch;
	owners->bytes += touch.bytes;
	return block;
}

bool page_owners_touch(struct page_owners *owners, struct touch touch)
{
	struct page_block *block = page_owners_find(owners, touch.page / PAGE_BLOCK);
	if (block && (block->is_huge || block->is_borrowed))
		empty_block(owners, block);
	touch.bytes = TOUCH_PERIOD * getpagesize();
	return page_owners_put(owners, touch);
}

static bool put_huge(struct page_owners *owners, struct touch touch, bool is_borrowed)
{
	struct page_block *block = page_owners_find(owners, touch.page / PAGE_BLOCK);
	if (block)
		empty_block(owners, block);
	touch.bytes = PAGE_BLOCK * getpagesize();
	if (!(block = page_owners_put(owners, touch)))
		return false;
	block->is_huge = true;
	block->is_borrowed = is_borrowed;
	return true;
}

bool page_owners_touch_huge(struct page_owners *owners, struct touch touch, uint64_t period)
{
	struct touch *latest = &owners->latest_huge[touch.thread % COUNT_OF(owners->latest_huge)];
	uint64_t from = latest->page / PAGE_BLOCK, to = touch.page / PAGE_BLOCK;
	// A thread that has gone up by just as many pages as it had faults has filled them all.
	bool has_walked = latest->thread == touch.thread && from < to && to - from <= period &&
			  (to - from == period || period < TOUCH_PERIOD);
	*latest = touch;
	owners->has_huge_pages = true;
	for (uint64_t number = from + 1; has_walked && number < to; number++) {
		touch.page = number * PAGE_BLOCK;
		if (!put_huge(owners, touch, true))
			return false;
	}
	return put_huge(owners, *latest, false);
}

bool page_owners_tidy(struct page_owners *owners)
{
	uint32_t kept = 0;
	owners->bytes = 0;
	vec_each(block, &owners->blocks) {
		block_each(touch, block)
			owners->bytes += touch->bytes;
		if (block->count)
			owners->blocks.items[kept++] = *block;
	}
	owners->blocks.count = kept;
	id_map_fini(&owners->index);
	owners->index = (struct id_map){0};
	if (!sort_by_key(owners->blocks.items, kept, sizeof(*owners->blocks.items)))
		return false;
	for (uint32_t i = 0; i < kept; i++)
		if (!id_map_set(&owners->index, owners->blocks.items[i].number, i))
			return false;
	return true;
}
