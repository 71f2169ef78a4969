#include "base/containers/hash_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/containers/huge_pages.h"

void hash_index_fini(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){0};
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t probe = slot.hash;
	while (index->slots[probe & index->mask].row != NO_INDEX)
		probe++;
	index->slots[probe & index->mask] = slot;
	index->count++;
}

bool hash_index_reserve(struct hash_index *index, uint32_t count)
{
	// At most half full, which keeps probing short.
	size_t old_size = index->slots ? index->mask + 1ULL : 0, size = MAX(old_size, 16);
	while (size / 2 < count)
		size *= 2;
	if (size == old_size)
		return true;
	if (size > UINT32_MAX)
		return false;
	struct hash_index grown = {.slots = malloc(size * sizeof(*grown.slots)), .mask = size - 1};
	if (!grown.slots)
		return false;
	huge_pages_advise(grown.slots, size * sizeof(*grown.slots));
	memset(grown.slots, 0xff, size * sizeof(*grown.slots));
	for (size_t i = 0; i < old_size; i++)
		if (index->slots[i].row != NO_INDEX)
			place(&grown, index->slots[i]);
	free(index->slots);
	*index = grown;
	return true;
}

bool hash_index_add(struct hash_index *index, uint32_t hash, uint32_t row)
{
	if (!hash_index_reserve(index, index->count + 1))
		return false;
	place(index, (struct hash_slot){hash, row});
	return true;
}
