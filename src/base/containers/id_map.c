#include "base/containers/id_map.h"

void id_map_fini(struct id_map *map)
{
	vec_fini(&map->entries);
	hash_index_fini(&map->index);
}

bool id_map_set(struct id_map *map, uint64_t key, uint32_t value)
{
	uint32_t hash = hash_u64(key);
	hash_index_each(row, &map->index, hash) {
		if (map->entries.items[row].key == key) {
			map->entries.items[row].value = value;
			return true;
		}
	}
	return vec_reserve(&map->entries, 1) &&
	       hash_index_add(&map->index, hash, map->entries.count) &&
	       vec_push(&map->entries, (struct id_map_entry){key, value});
}
