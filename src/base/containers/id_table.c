#include "base/containers/id_table.h"

void id_table_fini(struct id_table *table)
{
	vec_fini(&table->entries);
	id_map_fini(&table->places);
}

void *id_table_add(struct id_table *table, uint32_t id, size_t size)
{
	void *object = calloc(1, size);
	if (object && vec_reserve(&table->entries, 1) &&
	    id_map_set(&table->places, id, table->entries.count) &&
	    vec_push(&table->entries, (struct id_table_entry){id, object}))
		return object;
	free(object);
	return NULL;
}

/* A map keeps its keys for ever, and a long recording sees millions of ids. */
static void drop_removed_ids(struct id_table *table)
{
	struct id_map places = {0};
	for (uint32_t i = 0; i < table->entries.count; i++) {
		if (!id_map_set(&places, table->entries.items[i].id, i)) {
			id_map_fini(&places);
			return;
		}
	}
	id_map_fini(&table->places);
	table->places = places;
}

void id_table_remove(struct id_table *table, uint32_t id)
{
	uint32_t place = id_map_get(&table->places, id);
	struct id_table_entry last = table->entries.items[--table->entries.count];
	table->entries.items[place] = last;
	// Both keys are in the map already, so neither can need memory.
	if (!id_map_set(&table->places, last.id, place) ||
	    !id_map_set(&table->places, id, NO_INDEX))
		__builtin_unreachable();
	if (table->places.entries.count > 2 * table->entries.count + 1024)
		drop_removed_ids(table);
}
