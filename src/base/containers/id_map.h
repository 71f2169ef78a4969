/* A map from 64-bit keys to 32-bit indices. Zeroed, it is empty. */
#pragma once

#include "base/containers/hash_index.h"
#include "base/containers/vec.h"

struct id_map_entry {
	uint64_t key;
	uint32_t value;
};

struct id_map {
	VEC(struct id_map_entry) entries; // in the order of first insertion
	struct hash_index index;
};

void id_map_fini(struct id_map *map);

/* The key's value, or NO_INDEX. */
static inline uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
	hash_index_each(row, &map->index, hash_u64(key))
		if (map->entries.items[row].key == key)
			return map->entries.items[row].value;
	return NO_INDEX;
}

/* Adds the key or replaces its value. False without memory. */
MUST_USE bool id_map_set(struct id_map *map, uint64_t key, uint32_t value);
