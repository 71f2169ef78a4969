#include "dwarf/ranges.h"

/* Where the ranges of one entry go. */
struct range_sink {
	const struct dwarf_file *file;
	addr_ranges *ranges;
	uint32_t value;
	bool out_of_memory;
	uint64_t list_size; // in bytes
};

static void add_range(struct range_sink *sink, uint64_t start, uint64_t end)
{
	if (start < end && dwarf_file_has_code_at(sink->file, start))
		sink->out_of_memory |=
			!vec_push(sink->ranges, (struct addr_range){start, end, sink->value});
}

/* .debug_ranges, before DWARF 5. */
static bool read_pair_list(const struct dwarf_unit *unit, uint64_t offset, struct range_sink *sink)
{
	uint8_t addr_size = unit->header.encoding.addr_size;
	uint64_t base = unit->base_addr, base_marker = addr_size == 4 ? UINT32_MAX : UINT64_MAX;
	struct cursor c = cursor_at(unit->file->sections[DEBUG_RANGES],
				    offset + (unit->skeleton ? unit->ranges_base : 0));
	for (;;) {
		uint64_t start = form_read_word(&c, addr_size);
		uint64_t end = form_read_word(&c, addr_size);
		sink->list_size += 2U * addr_size;
		if (c.failed || (!start && !end))
			return !c.failed;
		if (start == base_marker)
			base = end;
		else
			add_range(sink, base + start, base + end);
	}
}

static uint64_t read_address(const struct dwarf_unit *unit, struct cursor *c, bool is_index)
{
	if (!is_index)
		return form_read_word(c, unit->header.encoding.addr_size);
	uint64_t addr;
	if (!dwarf_unit_address(unit, (struct dwarf_value){DW_FORM_addrx, cursor_uleb(c)}, &addr))
		cursor_fail(c);
	return addr;
}

/* .debug_rnglists, from DWARF 5 on. */
static bool read_entry_list(const struct dwarf_unit *unit, uint64_t offset, struct range_sink *sink)
{
	struct cursor c = cursor_at(unit->file->sections[DEBUG_RNGLISTS], offset);
	const uint8_t *first = c.pos;
	uint64_t base = unit->base_addr;
	bool base_is_discarded = false;
	for (;;) {
		uint8_t kind = cursor_u8(&c);
		sink->list_size = (size_t)(c.pos - first);
		bool is_index = kind < DW_RLE_offset_pair;
		uint64_t start;
		switch (kind) {
		case DW_RLE_end_of_list:
			return !c.failed;
		case DW_RLE_base_addressx:
		case DW_RLE_base_address:
			base = read_address(unit, &c, is_index);
			base_is_discarded = !dwarf_file_has_code_at(unit->file, base);
			break;
		case DW_RLE_offset_pair:
			start = base + cursor_uleb(&c);
			uint64_t end = base + cursor_uleb(&c);
			if (!base_is_discarded)
				add_range(sink, start, end);
			break;
		case DW_RLE_startx_endx:
		case DW_RLE_start_end:
			start = read_address(unit, &c, is_index);
			add_range(sink, start, read_address(unit, &c, is_index));
			break;
		case DW_RLE_startx_length:
		case DW_RLE_start_length:
			start = read_address(unit, &c, is_index);
			add_range(sink, start, start + cursor_uleb(&c));
			break;
		default:
			return false;
		}
	}
}

static bool read_list(const struct dwarf_unit *unit, struct dwarf_value list,
		      struct range_sink *sink)
{
	if (unit->header.encoding.version < 5)
		return read_pair_list(unit, list.number, sink);
	if (list.form != DW_FORM_rnglistx)
		return read_entry_list(unit, list.number, sink);
	uint8_t size = unit->header.encoding.offset_size;
	struct cursor c = cursor_at(unit->file->sections[DEBUG_RNGLISTS],
				    unit->rnglists_base + list.number * size);
	uint64_t offset = unit->rnglists_base + form_read_word(&c, size);
	return !c.failed && read_entry_list(unit, offset, sink);
}

static bool read_bounds(const struct dwarf_unit *unit, const struct die *die,
			struct range_sink *sink)
{
	struct dwarf_value high = die_value(die, DIE_HIGH_PC);
	uint64_t start, end;
	if (!dwarf_unit_address(unit, die_value(die, DIE_LOW_PC), &start))
		return false;
	if (!form_is_address(high.form))
		end = start + high.number;
	else if (!dwarf_unit_address(unit, high, &end))
		return false;
	add_range(sink, start, end);
	return true;
}

struct error *die_read_ranges(const struct dwarf_unit *unit, const struct die *die, uint32_t value,
			      addr_ranges *out)
{
	struct range_sink sink = {.file = unit->file, .ranges = out, .value = value};
	uint32_t count_before = out->count;
	bool intact = true;
	if (unit->file->store->overspent)
		return error_new(ERROR_LIMIT, "too many address ranges");
	if (die_has(die, DIE_RANGES))
		intact = read_list(unit, die_value(die, DIE_RANGES), &sink);
	else if (die_has(die, DIE_HIGH_PC))
		intact = read_bounds(unit, die, &sink);
	dwarf_store_spend(unit->file->store,
			  sink.list_size + (out->count - count_before) * sizeof(struct addr_range));
	if (!intact) {
		out->count = count_before;
		return dwarf_unit_damage(unit, "damaged address ranges");
	}
	return sink.out_of_memory ? error_no_memory() : NULL;
}

/* One unit's part of .debug_aranges. False if it cannot be trusted. */
static bool read_arange_set(struct cursor c, uint64_t set_start, uint8_t offset_size,
			    struct range_sink *sink)
{
	uint16_t version = cursor_le16(&c);
	uint64_t unit_offset = form_read_word(&c, offset_size);
	uint8_t addr_size = cursor_u8(&c);
	uint8_t segment_size = cursor_u8(&c);
	const struct dwarf_unit *unit = dwarf_file_unit_at(sink->file, unit_offset);
	if (version != 2 || segment_size || !unit || unit->header.offset != unit_offset ||
	    addr_size != unit->header.encoding.addr_size)
		return false;

	sink->value = unit - sink->file->units;
	cursor_skip(&c, (set_start - cursor_offset(&c)) & (2 * addr_size - 1));
	// A pair of zeros need not be the last: discarded code can look the same.
	while (cursor_left(&c) >= 2U * addr_size) {
		uint64_t start = form_read_word(&c, addr_size);
		add_range(sink, start, start + form_read_word(&c, addr_size));
	}
	return !c.failed;
}

static bool read_aranges(const struct dwarf_file *file, addr_ranges *ranges, bool *is_listed)
{
	struct range_sink sink = {.file = file, .ranges = ranges};
	for (struct cursor c = cursor_over(file->sections[DEBUG_ARANGES]); cursor_left(&c);) {
		uint64_t set_start = cursor_offset(&c);
		uint32_t count_before = ranges->count;
		uint8_t offset_size;
		struct cursor set = form_read_record(&c, &offset_size);
		if (read_arange_set(set, set_start, offset_size, &sink))
			is_listed[sink.value] |= ranges->count > count_before;
	}
	return !sink.out_of_memory;
}

static struct error *read_root_ranges(const struct dwarf_file *file, uint32_t index,
				      addr_ranges *ranges)
{
	struct dwarf_unit *unit = &file->units[index];
	if (unit->header.type != DW_UT_compile && unit->header.type != DW_UT_skeleton)
		return NULL;
	struct die root;
	if (!dwarf_unit_open(unit) ||
	    !die_read_at((struct die_ref){unit, unit->header.root}, &root))
		return dwarf_unit_damage(unit, "damaged root entry or abbreviations");
	return die_read_ranges(unit, &root, index, ranges);
}

struct error *dwarf_map_units(struct dwarf_file *file)
{
	SCOPED(vec_fini) addr_ranges ranges = {0};
	AUTO(free) bool *is_listed = calloc(file->unit_count + 1, sizeof(*is_listed));
	if (!is_listed || !read_aranges(file, &ranges, is_listed))
		return error_no_memory();

	AUTO(error_free) struct error *first = NULL;
	for (uint32_t i = 0; i < file->unit_count; i++)
		if (!is_listed[i])
			error_keep_first(&first, read_root_ranges(file, i, &ranges));
	// Every unit that emitted an inline function claims the one copy that the
	// linker kept, which is the first.
	if (!span_map_build(&ranges, LOWEST_VALUE_WINS, &file->store->shared, &file->unit_map))
		return error_no_memory();
	return TAKE(first);
}
