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
	free(TAKE(space->room));
	space->mappings.items = NULL;
	space->room_size = space->mappings.count = 0;
	vec_fini(&space->covered);
}

enum { MOST_ADDED = 2 }; // by a mapping that splits another

/* Puts a copy of the mappings in the middle of new room. */
static struct error *lay_out(struct address_space *space, const struct mapping *items,
			     uint32_t count)
{
	size_t margin = count / 4 + 2 * MOST_ADDED;
	struct mapping *room = reallocarray(NULL, count + 2 * margin, sizeof(*room));
	if (!room)
		return error_no_memory();
	if (count)
		memcpy(room + margin, items, count * sizeof(*items));
	free(space->room);
	space->room = room;
	space->room_size = count + 2 * margin;
	space->mappings.items = room + margin;
	space->mappings.count = count;
	return NULL;
}

static bool has_room(const struct address_space *space)
{
	size_t before = space->room ? space->mappings.items - space->room : 0;
	return before >= MOST_ADDED &&
	       space->room_size - before - space->mappings.count >= MOST_ADDED;
}

struct error *address_space_inherit(struct address_space *space, const struct address_space *parent)
{
	space->interpreter = parent->interpreter;
	space->interpreter_bias = parent->interpreter_bias;
	return lay_out(space, parent->mappings.items, parent->mappings.count);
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
	if (!has_room(space))
		TRY(lay_out(space, space->mappings.items, space->mappings.count));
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
	uint32_t after = space->mappings.count - past;
	if (first < after)
		space->mappings.items =
			memmove(items + past - first - count, items, first * sizeof(*items));
	else
		memmove(items + first + count, items + past, after * sizeof(*items));
	memcpy(space->mappings.items + first, pieces, count * sizeof(*items));
	space->mappings.count += count - (past - first);
	if (meaning_changes)
		address_space_invalidate(space);
	return NULL;
}
