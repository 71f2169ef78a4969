#include "base/containers/sort.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/containers/huge_pages.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 32 };

static uint64_t key_of(const char *item)
{
	uint64_t key;
	memcpy(&key, item, sizeof(key));
	return key;
}

/* A constant size lets the compiler turn the copy into a few moves. */
static inline void copy_item(char *to, const char *from, size_t size)
{
	if (size == 16)
		memcpy(to, from, 16);
	else if (size == 32)
		memcpy(to, from, 32);
	else
		memcpy(to, from, size);
}

static void sort_by_insertion(char *items, uint32_t count, size_t size, char *spare)
{
	for (uint32_t i = 1; i < count; i++) {
		copy_item(spare, items + i * size, size);
		char *place = items + i * size;
		for (; place > items && key_of(place - size) > key_of(spare); place -= size)
			copy_item(place, place - size, size);
		copy_item(place, spare, size);
	}
}

static void sort_by_digit(const char *from, char *to, uint32_t count, size_t size, unsigned shift)
{
	uint32_t places[DIGITS] = {0};
	for (uint32_t i = 0; i < count; i++)
		places[(key_of(from + i * size) >> shift) % DIGITS]++;
	for (uint32_t digit = 0, before = 0; digit < DIGITS; digit++) {
		before += places[digit];
		places[digit] = before - places[digit];
	}
	for (uint32_t i = 0; i < count; i++, from += size)
		copy_item(to + places[(key_of(from) >> shift) % DIGITS]++ * size, from, size);
}

bool sort_by_key(void *items, uint32_t count, size_t item_size)
{
	char *from = items;
	bool sorted = true;
	uint64_t varying = 0;
	for (uint32_t i = 1; i < count; i++) {
		uint64_t key = key_of(from + i * item_size);
		uint64_t previous = key_of(from + (i - 1) * item_size);
		sorted &= previous <= key;
		varying |= previous ^ key;
	}
	if (sorted)
		return true;

	AUTO(free) char *spare = huge_pages_malloc(count * item_size);
	if (!spare)
		return false;
	if (count <= FEW_ITEMS) {
		sort_by_insertion(items, count, item_size, spare);
		return true;
	}
	// Addresses share most of their bits, and those need no pass.
	for (char *to = spare; varying;) {
		unsigned shift = __builtin_ctzll(varying);
		sort_by_digit(from, to, count, item_size, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		char *emptied = from;
		from = to;
		to = emptied;
	}
	if (from != items)
		memcpy(items, from, count * item_size);
	return true;
}
