#include "dwarf/span_map.h"

#include "base/cleanup.h"
#include "base/containers/sort.h"

/* The ranges that have begun, with the winner on top. Those that have ended
 * are dropped only when they surface. */
struct open_range {
	uint64_t end;
	uint32_t rank;
};

struct heap {
	struct open_range *items;
	size_t count;
};

static void heap_push(struct heap *heap, struct open_range range)
{
	size_t at = heap->count++;
	for (; at && heap->items[(at - 1) / 2].rank < range.rank; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = range;
}

static void heap_pop(struct heap *heap)
{
	struct open_range last = heap->items[--heap->count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count &&
			 heap->items[child + 1].rank > heap->items[child].rank;
		if (heap->items[child].rank <= last.rank)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
}

/* Visits each address at which the winner can change, and returns the number of spans. */
static size_t sweep(const addr_ranges *ranges, uint32_t flip, struct heap heap, uint64_t *starts,
		    uint32_t *values)
{
	const struct addr_range *next = ranges->items, *last = next + ranges->count;
	size_t count = 0;
	while (next < last || heap.count) {
		bool is_start = !heap.count || (next < last && next->start < heap.items[0].end);
		uint64_t addr = is_start ? next->start : heap.items[0].end;
		while (heap.count && heap.items[0].end <= addr)
			heap_pop(&heap);
		for (; next < last && next->start == addr; next++)
			if (next->end > addr)
				heap_push(&heap,
					  (struct open_range){next->end, next->value ^ flip});

		uint32_t value = heap.count ? heap.items[0].rank ^ flip : NO_INDEX;
		if (!count || values[count - 1] != value) {
			starts[count] = addr;
			values[count++] = value;
		}
	}
	return count;
}

bool span_map_build(addr_ranges *ranges, enum span_winner winner, struct shared_arena *shared,
		    struct span_map *out)
{
	*out = (struct span_map){0};
	size_t count = ranges->count;
	if (!count)
		return true;
	AUTO(free) struct open_range *open = malloc(count * sizeof(*open));
	AUTO(free) uint64_t *starts = malloc(2 * count * sizeof(*starts));
	AUTO(free) uint32_t *values = malloc(2 * count * sizeof(*values));
	if (!open || !starts || !values || count > UINT32_MAX / 2 ||
	    !sort_by_key(ranges->items, count, sizeof(*ranges->items)))
		return false;

	uint32_t flip = winner == LOWEST_VALUE_WINS ? UINT32_MAX : 0;
	count = sweep(ranges, flip, (struct heap){open, 0}, starts, values);
	struct span_map map = {shared_arena_copy(shared, starts, count * sizeof(*starts)),
			       shared_arena_copy(shared, values, count * sizeof(*values)), count};
	if (!map.starts || !map.values)
		return false;
	*out = map;
	return true;
}
