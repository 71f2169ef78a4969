#include "dwarf/code_map.h"

static _Thread_local uint32_t row_hint, innermost_hint, outermost_hint;

uint32_t code_map_frames(const struct code_map *map, uint64_t elf_addr, struct code_frame *frames,
			 uint32_t capacity)
{
	uint32_t row = addr_search_near(map->rows.starts, map->rows.count, elf_addr, &row_hint);
	struct source_position position = row == NO_INDEX
						  ? (struct source_position){.file = NO_FILE}
						  : map->rows.positions[row];
	uint32_t index = span_map_find(&map->innermost, elf_addr, &innermost_hint);
	if (index >= map->scope_count) {
		frames[0] = (struct code_frame){NO_INDEX, position};
		return position.file != NO_FILE;
	}

	for (uint32_t count = 0;;) {
		const struct code_scope *scope = &map->scopes[index];
		count -= count == capacity;
		frames[count++] = (struct code_frame){scope->function, position};
		if (scope->parent >= index)
			return count;
		position = scope->call;
		index = scope->parent;
	}
}

struct addr_range code_map_extent(const struct code_map *map, uint64_t elf_addr)
{
	const struct span_map *spans = &map->outermost;
	uint32_t span = addr_search_near(spans->starts, spans->count, elf_addr, &outermost_hint);
	if (span == NO_INDEX || span + 1 == spans->count || spans->values[span] == NO_INDEX)
		return (struct addr_range){0};
	return (struct addr_range){spans->starts[span], spans->starts[span + 1],
				   spans->values[span]};
}
