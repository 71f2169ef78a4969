/* Objects by process or thread id, which the table does not own. Zeroed, it is
 * empty. Removal moves the last entry into the gap, so loops that remove run backwards. */
#pragma once

#include "base/containers/id_map.h"

struct id_table_entry {
	uint32_t id;
	void *object;
};

struct id_table {
	VEC(struct id_table_entry) entries;
	struct id_map places;
};

void id_table_fini(struct id_table *table);

static inline void *id_table_get(const struct id_table *table, uint32_t id)
{
	uint32_t place = id_map_get(&table->places, id);
	return place == NO_INDEX ? NULL : table->entries.items[place].object;
}

/* Adds a zeroed object from the heap under an id that is not in the table. NULL without memory. */
void *id_table_add(struct id_table *table, uint32_t id, size_t size);

void id_table_remove(struct id_table *table, uint32_t id);

/* Declares `item`, a `type *` to each object in turn. The body may remove that one. */
#define id_table_each(type, item, table)                                                    \
	for (uint32_t item##_left = (table)->entries.count; item##_left > 0; item##_left--) \
		for (type *item = (table)->entries.items[item##_left - 1].object; item; item = NULL)
