/* The DWARF of one file: its sections, and the list of its units.
 *
 * Opening reads only the unit headers. All else is decoded on first use, by
 * whichever thread comes first, and kept in a store that the caller owns and
 * frees. The sections' bytes must outlive the file. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "dwarf/span_map.h"
#include "dwarf/store.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_STR,
	DEBUG_LINE,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_ABBREV,
	DEBUG_LINE_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_ARANGES,
	DWARF_SECTION_COUNT,
};

/* Such as ".debug_info". */
extern const char *const dwarf_section_names[DWARF_SECTION_COUNT];

struct dwarf_file {
	// Set by the caller, before dwarf_file_open:
	struct bytes sections[DWARF_SECTION_COUNT];
	struct dwarf_store *store;
	const struct dwarf_file *shared; // dwz's file, if there is one
	/* Linkers leave the debug data of discarded code in place, with addresses
	 * such as 0 or -1. Whatever starts outside these bounds is ignored. */
	uint64_t code_start, code_end;

	struct dwarf_unit *units; // by offset
	const uint64_t *unit_offsets;
	uint32_t unit_count;
	struct span_map unit_map; // from addresses to units, once dwarf_map_units has made it
};

/* An error tells of a damaged header. The units around it are still listed. */
MUST_USE struct error *dwarf_file_open(struct dwarf_file *file);

/* The unit that holds an offset in .debug_info, or NULL. */
struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset);

static inline bool dwarf_file_has_code_at(const struct dwarf_file *file, uint64_t elf_addr)
{
	return elf_addr >= file->code_start && elf_addr < file->code_end;
}
