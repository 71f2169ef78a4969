#include "dwarf/file.h"

#include <inttypes.h>

#include "base/containers/id_map.h"
#include "dwarf/unit.h"

const char *const dwarf_section_names[DWARF_SECTION_COUNT] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_STR] = ".debug_str",
	[DEBUG_LINE] = ".debug_line",	      [DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_RANGES] = ".debug_ranges",     [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_ADDR] = ".debug_addr",	      [DEBUG_ARANGES] = ".debug_aranges",
};

typedef VEC(struct unit_header) unit_headers;

static bool read_header(const struct dwarf_file *file, uint64_t offset, struct unit_header *header)
{
	*header = (struct unit_header){.offset = offset, .type = DW_UT_compile};
	struct dwarf_encoding *encoding = &header->encoding;
	struct cursor info = cursor_at(file->sections[DEBUG_INFO], offset);
	struct cursor c = form_read_record(&info, &encoding->offset_size);
	uint16_t version = cursor_le16(&c);
	if (version < 2 || version > 5)
		return false;
	encoding->version = version;
	if (version == 5) {
		header->type = cursor_u8(&c);
		encoding->addr_size = cursor_u8(&c);
	}
	header->abbrev_offset = form_read_word(&c, encoding->offset_size);
	if (version < 5)
		encoding->addr_size = cursor_u8(&c);
	if (header->type == DW_UT_skeleton || header->type == DW_UT_split_compile)
		header->split_id = cursor_le64(&c);
	if (header->type == DW_UT_type || header->type == DW_UT_split_type)
		cursor_skip(&c, 8 + encoding->offset_size);
	header->root = cursor_offset(&c);
	header->end = cursor_offset(&info);
	return !c.failed && (encoding->addr_size == 4 || encoding->addr_size == 8) &&
	       header->type >= DW_UT_compile && header->type <= DW_UT_split_type &&
	       header->abbrev_offset < file->sections[DEBUG_ABBREV].size;
}

/* Units are found by adding up their lengths, so one damaged header would hide
 * all that follow. Two valid headers in a row show where to go on. */
static uint64_t find_next_unit(const struct dwarf_file *file, uint64_t offset)
{
	size_t size = file->sections[DEBUG_INFO].size;
	struct unit_header header, next;
	for (; offset < size; offset++)
		if (read_header(file, offset, &header) &&
		    (header.end == size || read_header(file, header.end, &next)))
			break;
	return offset;
}

static bool is_padding(struct bytes info, uint64_t start, uint64_t end)
{
	while (start < end && !info.data[start])
		start++;
	return start >= end;
}

/* `damaged` receives the offset of the first bad header. False without memory. */
static bool read_headers(const struct dwarf_file *file, unit_headers *headers, uint64_t *damaged)
{
	struct bytes info = file->sections[DEBUG_INFO];
	for (uint64_t offset = 0; offset < info.size;) {
		struct unit_header header;
		if (read_header(file, offset, &header)) {
			// NOLINTNEXTLINE(*.NullDereference): a false alarm
			if (!vec_push(headers, header))
				return false;
			offset = header.end;
			continue;
		}
		// The fault may be in the length of the unit before.
		struct unit_header *previous = headers->count ? vec_last(headers) : NULL;
		uint64_t next = find_next_unit(file, previous ? previous->root : 0);
		if (next < offset || !is_padding(info, offset, next))
			*damaged = MIN(*damaged,
				       next < offset && previous ? previous->offset : offset);
		if (previous)
			previous->end = MIN(previous->end, next);
		offset = next;
	}
	return true;
}

/* Under dwz, thousands of units use one table of abbreviations. */
static bool share_abbrevs(struct dwarf_file *file, struct id_map *first_users, uint32_t index)
{
	struct dwarf_unit *unit = &file->units[index];
	struct dwarf_encoding encoding = unit->header.encoding;
	uint64_t key = unit->header.abbrev_offset << 3 | (encoding.version == 2) << 2 |
		       (encoding.addr_size == 4) << 1 | (encoding.offset_size == 4);
	uint32_t first = id_map_get(first_users, key);
	unit->abbrev_owner = first == NO_INDEX ? unit : &file->units[first];
	return first != NO_INDEX || id_map_set(first_users, key, index);
}

static struct error *list_units(struct dwarf_file *file, const unit_headers *headers)
{
	SCOPED(id_map_fini) struct id_map first_users = {0};
	uint64_t *offsets =
		shared_arena_alloc(&file->store->shared, headers->count * sizeof(*offsets));
	file->units =
		shared_arena_alloc(&file->store->shared, headers->count * sizeof(*file->units));
	if (!offsets || !file->units)
		return error_no_memory();
	for (uint32_t i = 0; i < headers->count; i++) {
		offsets[i] = headers->items[i].offset;
		file->units[i] = (struct dwarf_unit){.file = file, .header = headers->items[i]};
		if (!share_abbrevs(file, &first_users, i))
			return error_no_memory();
	}
	file->unit_offsets = offsets;
	file->unit_count = headers->count;
	return NULL;
}

/* After this, any offset within the section is the start of a terminated string. */
static void trim_strings(struct bytes *section)
{
	while (section->size && section->data[section->size - 1])
		section->size--;
}

struct error *dwarf_file_open(struct dwarf_file *file)
{
	trim_strings(&file->sections[DEBUG_STR]);
	trim_strings(&file->sections[DEBUG_LINE_STR]);
	SCOPED(vec_fini) unit_headers headers = {0};
	uint64_t damaged = UINT64_MAX;
	if (!read_headers(file, &headers, &damaged))
		return error_no_memory();
	TRY(list_units(file, &headers));
	if (damaged != UINT64_MAX)
		return error_new(ERROR_DAMAGED, ".debug_info+0x%" PRIx64 ": damaged unit header",
				 damaged);
	return NULL;
}

struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset)
{
	uint32_t index = addr_search(file->unit_offsets, file->unit_count, offset);
	return index != NO_INDEX && offset < file->units[index].header.end ? &file->units[index]
									   : NULL;
}
