#include "dwarf/unit.h"

#include <inttypes.h>

#include "dwarf/die.h"

static const struct abbrev_table *load_abbrevs(struct dwarf_unit *owner)
{
	if (once_begin(&owner->abbrevs_once)) {
		const struct dwarf_file *file = owner->file;
		struct abbrev_table table;
		if (abbrev_table_read(file->sections[DEBUG_ABBREV], owner->header.abbrev_offset,
				      owner->header.encoding, file->store, &table)) {
			owner->owned_abbrevs =
				shared_arena_copy(&file->store->shared, &table, sizeof(table));
			dwarf_store_note(file->store, owner->owned_abbrevs);
		}
		once_end(&owner->abbrevs_once);
	}
	return owner->owned_abbrevs;
}

static enum language_family language_family(uint64_t language)
{
	switch (language) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case DW_LANG_C_plus_plus_17:
	case DW_LANG_C_plus_plus_20:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case DW_LANG_Fortran18:
	case DW_LANG_Pascal83:
		return LANGUAGE_SCOPED;
	default:
		return LANGUAGE_FLAT;
	}
}

/* A split unit names no bases: its tables begin right after their headers. */
static void inherit_from_skeleton(struct dwarf_unit *unit)
{
	struct dwarf_encoding encoding = unit->header.encoding;
	unit->base_addr = unit->skeleton->base_addr;
	unit->addr_base = unit->skeleton->addr_base;
	unit->ranges_base = unit->skeleton->ranges_base;
	if (encoding.version == 5) {
		unit->str_offsets_base = encoding.offset_size == 4 ? 8 : 16;
		unit->rnglists_base = encoding.offset_size == 4 ? 12 : 20;
	}
}

static bool read_root(struct dwarf_unit *unit)
{
	struct die root;
	if (!die_read_at((struct die_ref){unit, unit->header.root}, &root))
		return false;
	unit->language = language_family(die_number(&root, DIE_LANGUAGE));
	unit->has_language = die_has(&root, DIE_LANGUAGE);
	if (die_has(&root, DIE_SPLIT_ID))
		unit->header.split_id = die_number(&root, DIE_SPLIT_ID);
	if (unit->skeleton) {
		inherit_from_skeleton(unit);
		unit->producer =
			dwarf_unit_string(unit, DEBUG_INFO, die_value(&root, DIE_PRODUCER));
		return true;
	}
	unit->str_offsets_base = die_number(&root, DIE_STR_OFFSETS_BASE);
	unit->addr_base = die_number(&root, DIE_ADDR_BASE);
	unit->rnglists_base = die_number(&root, DIE_RNGLISTS_BASE);
	unit->ranges_base = die_number(&root, DIE_RANGES_BASE);
	unit->line_offset = die_value(&root, DIE_STMT_LIST);
	unit->producer = dwarf_unit_string(unit, DEBUG_INFO, die_value(&root, DIE_PRODUCER));
	unit->comp_dir = dwarf_unit_string(unit, DEBUG_INFO, die_value(&root, DIE_COMP_DIR));
	unit->split_name = dwarf_unit_string(unit, DEBUG_INFO, die_value(&root, DIE_SPLIT_NAME));
	return !die_has(&root, DIE_LOW_PC) ||
	       dwarf_unit_address(unit, die_value(&root, DIE_LOW_PC), &unit->base_addr);
}

bool dwarf_unit_open(struct dwarf_unit *unit)
{
	if (once_begin(&unit->open_once)) {
		unit->abbrevs = load_abbrevs(unit->abbrev_owner);
		if (unit->abbrevs && !read_root(unit))
			unit->abbrevs = NULL;
		once_end(&unit->open_once);
	}
	return unit->abbrevs != NULL;
}

static const char *string_at(const struct dwarf_file *file, enum dwarf_section section,
			     uint64_t offset)
{
	if (!file || offset >= file->sections[section].size)
		return NULL;
	return (const char *)file->sections[section].data + offset;
}

static bool read_table_entry(struct bytes section, uint64_t base, uint64_t index, uint8_t size,
			     uint64_t *out)
{
	struct cursor c = cursor_at(section, base);
	cursor_skip(&c, index * size);
	*out = form_read_word(&c, size);
	return !c.failed;
}

const char *dwarf_unit_string(const struct dwarf_unit *unit, enum dwarf_section home,
			      struct dwarf_value value)
{
	const struct dwarf_file *file = unit->file;
	uint64_t offset;
	switch (value.form) {
	case DW_FORM_string:
		return string_at(file, home, value.number);
	case DW_FORM_strp:
		return string_at(file, DEBUG_STR, value.number);
	case DW_FORM_line_strp:
		return string_at(file, DEBUG_LINE_STR, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_at(file->shared, DEBUG_STR, value.number);
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return read_table_entry(file->sections[DEBUG_STR_OFFSETS], unit->str_offsets_base,
					value.number, unit->header.encoding.offset_size, &offset)
			       ? string_at(file, DEBUG_STR, offset)
			       : NULL;
	default:
		return NULL;
	}
}

bool dwarf_unit_address(const struct dwarf_unit *unit, struct dwarf_value value, uint64_t *out)
{
	*out = value.number;
	if (value.form == DW_FORM_addr)
		return true;
	return form_is_address(value.form) &&
	       read_table_entry(unit->file->sections[DEBUG_ADDR], unit->addr_base, value.number,
				unit->header.encoding.addr_size, out);
}

bool dwarf_unit_is_shadowed(const struct dwarf_unit *unit, uint64_t start, uint64_t end)
{
	if (unit->skeleton)
		unit = unit->skeleton;
	const struct span_map *map = &unit->file->unit_map;
	uint32_t span = addr_search(map->starts, map->count, start);
	return span != NO_INDEX && map->values[span] != NO_INDEX &&
	       &unit->file->units[map->values[span]] != unit && end <= map->starts[span + 1];
}

struct error *dwarf_unit_damage(const struct dwarf_unit *unit, const char *what)
{
	return error_new(ERROR_DAMAGED, "unit at .debug_info+0x%" PRIx64 ": %s",
			 unit->header.offset, what);
}
