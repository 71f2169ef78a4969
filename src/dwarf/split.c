#include "dwarf/split.h"

/* .debug_cu_index: a hash table of unit ids, then each unit's part of each section. */
struct package_index {
	uint16_t version;
	uint32_t column_count, row_count, slot_count;
	struct bytes ids, rows, columns, offsets, sizes;
};

static bool read_package_index(struct bytes section, struct package_index *index)
{
	struct cursor c = cursor_over(section);
	index->version = cursor_le32(&c);
	index->column_count = cursor_le32(&c);
	index->row_count = cursor_le32(&c);
	index->slot_count = cursor_le32(&c);
	if (index->column_count > UINT8_MAX)
		return false;
	uint64_t table_size = UINT64_C(4) * index->column_count * index->row_count;
	index->ids = cursor_bytes(&c, UINT64_C(8) * index->slot_count);
	index->rows = cursor_bytes(&c, UINT64_C(4) * index->slot_count);
	index->columns = cursor_bytes(&c, UINT64_C(4) * index->column_count);
	index->offsets = cursor_bytes(&c, table_size);
	index->sizes = cursor_bytes(&c, table_size);
	return !c.failed && (index->version == 2 || index->version == 5);
}

static uint64_t cell(struct bytes table, uint64_t index, size_t size)
{
	struct cursor c = cursor_at(table, index * size);
	return cursor_le(&c, size);
}

/* Rows count from 1; 0 is none. */
static uint32_t find_row(const struct package_index *index, uint64_t id)
{
	uint32_t mask = index->slot_count - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
	for (uint32_t tries = 0; tries < index->slot_count; tries++, slot = (slot + step) & mask) {
		uint32_t row = cell(index->rows, slot, 4);
		if (!row || cell(index->ids, slot, 8) == id)
			return row <= index->row_count ? row : 0;
	}
	return 0;
}

static struct error *narrow_to_unit(struct bytes package_index, uint64_t id, struct bytes *sections)
{
	struct package_index index;
	if (!read_package_index(package_index, &index))
		return error_new(ERROR_DAMAGED, ".debug_cu_index is damaged");
	uint64_t row = find_row(&index, id);
	if (!row)
		return error_new(ERROR_NOT_FOUND, "comes from another build");

	for (uint32_t column = 0; column < index.column_count; column++) {
		uint32_t kind = cell(index.columns, column, 4);
		struct bytes *section = NULL;
		if (kind == DW_SECT_INFO)
			section = &sections[DEBUG_INFO];
		else if (kind == DW_SECT_ABBREV)
			section = &sections[DEBUG_ABBREV];
		else if (kind == DW_SECT_STR_OFFSETS)
			section = &sections[DEBUG_STR_OFFSETS];
		else if (kind == DW_SECT_RNGLISTS && index.version == 5)
			section = &sections[DEBUG_RNGLISTS];
		uint64_t at = (row - 1) * index.column_count + column;
		if (section)
			*section = bytes_slice(*section, cell(index.offsets, at, 4),
					       cell(index.sizes, at, 4));
	}
	return NULL;
}

struct error *split_unit_find(struct dwarf_unit *skeleton, const struct split_sections *split,
			      struct dwarf_unit **out)
{
	const struct dwarf_file *binary = skeleton->file;
	struct dwarf_file *file = shared_arena_alloc(&binary->store->shared, sizeof(*file));
	if (!file)
		return error_no_memory();
	*file = (struct dwarf_file){.store = binary->store,
				    .code_start = binary->code_start,
				    .code_end = binary->code_end};
	memcpy(file->sections, split->sections, sizeof(file->sections));
	file->sections[DEBUG_ADDR] = binary->sections[DEBUG_ADDR];
	file->sections[DEBUG_RANGES] = binary->sections[DEBUG_RANGES];
	if (split->package_index.size)
		TRY(narrow_to_unit(split->package_index, skeleton->header.split_id,
				   file->sections));
	TRY(dwarf_file_open(file));
	if (!dwarf_store_spend(file->store, file->unit_count * sizeof(*file->units)))
		return error_new(ERROR_LIMIT, "too many units");

	for (uint32_t i = 0; i < file->unit_count; i++) {
		struct dwarf_unit *unit = &file->units[i];
		unit->skeleton = skeleton;
		if (unit->header.type != DW_UT_split_type && dwarf_unit_open(unit) &&
		    unit->header.split_id == skeleton->header.split_id) {
			*out = unit;
			return NULL;
		}
	}
	return error_new(ERROR_NOT_FOUND, "comes from another build");
}
