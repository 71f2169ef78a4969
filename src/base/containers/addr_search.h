/* Binary search in a sorted array of addresses. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

/* The index of the last one that is not above addr, or NO_INDEX. */
static inline uint32_t addr_search(const uint64_t *addrs, uint32_t count, uint64_t addr)
{
	if (!count || addr < addrs[0])
		return NO_INDEX;
	// No branch depends on the data, since none could be predicted.
	const uint64_t *low = addrs;
	while (count > 1) {
		uint32_t half = count / 2;
		low = low[half] <= addr ? low + half : low;
		count -= half;
	}
	return low - addrs;
}

/* The same, but a few steps only when the answer lies just after the last one,
 * as in a sorted batch. Any *hint is safe, even one from another array. */
static inline uint32_t addr_search_near(const uint64_t *addrs, uint32_t count, uint64_t addr,
					uint32_t *hint)
{
	enum { WINDOW = 16 };
	uint32_t first = MIN(*hint, count - WINDOW);
	if (count >= WINDOW && addrs[first] <= addr && addr < addrs[first + WINDOW - 1]) {
		for (uint32_t step = WINDOW / 2; step; step /= 2)
			first += (addrs[first + step] <= addr) * step;
		return *hint = first;
	}
	return *hint = addr_search(addrs, count, addr);
}
