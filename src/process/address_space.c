#include "process/address_space.h"

#include <stdatomic.h>

void address_space_invalidate(struct address_space *space)
{
	static _Atomic uint64_t latest;
	space->generation = ++latest;
}

void address_space_init(struct address_space *space)
{
	*space = (struct address_space){0};
	address_space_invalidate(space);
}

void address_space_fini(struct address_space *space)
{
	vec_fini(&space->mappings);
	vec_fini(&space->covered);
}

struct error *address_space_inherit(struct address_space *space, const struct address_space *parent)
{
	space->interpreter = parent->interpreter;
	space->interpreter_bias = parent->interpreter_bias;
	vec_each(mapping, &parent->mappings)
		if (!vec_push(&space->mappings, *mapping))
			return error_no_memory();
	return NULL;
}

uint32_t address_space_search(const struct address_space *space, uint64_t runtime_addr)
{
	uint32_t low = 0, high = space->mappings.count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (space->mappings.items[middle].end > runtime_addr)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr)
{
	uint32_t index = address_space_search(space, runtime_addr);
	return index < space->mappings.count && space->mappings.items[index].start <= runtime_addr
		       ? &space->mappings.items[index]
		       : NULL;
}

bool address_space_has(const struct address_space *space, const struct mapping *mapping)
{
	for (uint64_t at = mapping->start; at < mapping->end;) {
		const struct mapping *known = address_space_find(space, at);
		if (!known || !mapping_means_the_same(known, mapping))
			return false;
		at = known->end;
	}
	return true;
}

struct error *address_space_map(struct address_space *space, const struct mapping *added)
{
	if (added->start >= added->end)
		return NULL;
	if (!vec_reserve(&space->mappings, 2))
		return error_no_memory();
	struct mapping *items = space->mappings.items;
	uint32_t first = address_space_search(space, added->start), past = first;
	bool meaning_changes = false;
	for (; past < space->mappings.count && items[past].start < added->end; past++)
		meaning_changes |= !mapping_means_the_same(&items[past], added);

	struct mapping pieces[3];
	uint32_t count = 0;
	if (first < past && items[first].start < added->start) {
		pieces[count] = items[first];
		pieces[count++].end = added->start;
	}
	pieces[count++] = *added;
	if (first < past && items[past - 1].end > added->end) {
		pieces[count] = items[past - 1];
		pieces[count].file_offset += added->end - pieces[count].start;
		pieces[count++].start = added->end;
	}
	memmove(items + first + count, items + past,
		(space->mappings.count - past) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	space->mappings.count += count - (past - first);
	if (meaning_changes)
		address_space_invalidate(space);
	return NULL;
}
