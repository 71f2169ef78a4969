/* A map from addresses to numbers, flattened from ranges that nest or overlap,
 * so that a look-up is one binary search over nothing but addresses. */
#pragma once

#include "base/containers/addr_search.h"
#include "base/containers/shared_arena.h"
#include "base/containers/vec.h"

struct addr_range {
	uint64_t start, end; // half-open
	uint32_t value;
};

typedef VEC(struct addr_range) addr_ranges;

/* Span i runs from starts[i] to starts[i + 1]. A gap has the value NO_INDEX,
 * and so has the last span. Zeroed, a map is empty. */
struct span_map {
	const uint64_t *starts;
	const uint32_t *values;
	uint32_t count;
};

enum span_winner { LOWEST_VALUE_WINS, HIGHEST_VALUE_WINS };

/* Sorts `ranges`. False without memory. */
MUST_USE bool span_map_build(addr_ranges *ranges, enum span_winner winner,
			     struct shared_arena *shared, struct span_map *out);

/* `hint` is addr_search_near's. */
static inline uint32_t span_map_find(const struct span_map *map, uint64_t addr, uint32_t *hint)
{
	uint32_t span = addr_search_near(map->starts, map->count, addr, hint);
	return span == NO_INDEX ? NO_INDEX : map->values[span];
}
