/* The addresses that an entry covers, and which unit covers an address. */
#pragma once

#include "dwarf/die.h"
#include "dwarf/span_map.h"

/* Appends the entry's ranges, each with `value`. Empty ones and those of
 * discarded code are left out. */
MUST_USE struct error *die_read_ranges(const struct dwarf_unit *unit, const struct die *die,
				       uint32_t value, addr_ranges *out);

/* Makes the file's unit_map: by .debug_aranges, and by their root
 * entries for the units that it leaves out, as clang does with all. An error
 * tells of a damaged unit; the map of the others is still made. */
MUST_USE struct error *dwarf_map_units(struct dwarf_file *file);
