/* A unit of .debug_info, and what its root entry says about reading the rest:
 * where its strings, addresses, ranges and lines are. */
#pragma once

#include "base/once.h"
#include "dwarf/abbrev.h"
#include "dwarf/file.h"

/* Offsets count from the start of .debug_info. */
struct unit_header {
	uint64_t offset, root, end;
	uint64_t abbrev_offset;
	uint64_t split_id;
	struct dwarf_encoding encoding;
	uint8_t type; // DW_UT_
};

/* How a language nests its functions and names them to the linker. */
enum language_family { LANGUAGE_FLAT, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_SCOPED };

struct dwarf_unit {
	const struct dwarf_file *file;
	struct unit_header header;
	struct dwarf_unit *abbrev_owner; // the first unit with the same table
	struct dwarf_unit *skeleton;	 // of a split unit: it has the addresses and the lines

	// Valid after dwarf_unit_open:
	const struct abbrev_table *abbrevs;
	uint64_t base_addr;
	uint64_t str_offsets_base, addr_base, rnglists_base, ranges_base;
	struct dwarf_value line_offset;
	const char *comp_dir;	// NULL if not given
	const char *split_name; // of a skeleton: its .dwo file
	enum language_family language;
	bool has_language;
	const char *producer; // NULL if not given

	// What is made on first use, each under its guard; NULL if that failed:
	struct once open_once, abbrevs_once, lines_once, outline_once;
	const struct abbrev_table *owned_abbrevs;
	struct line_header *lines;
	const struct outline *outline;
};

/* Reads the abbreviations and the root entry, on the first call. False if they are damaged. */
bool dwarf_unit_open(struct dwarf_unit *unit);

/* The unit's bytes, from an offset in .debug_info on. */
static inline struct cursor dwarf_unit_cursor(const struct dwarf_unit *unit, uint64_t offset)
{
	return cursor_at((struct bytes){unit->file->sections[DEBUG_INFO].data, unit->header.end},
			 offset);
}

/* The string that a value stands for, or NULL. `home` is the section that the value came from. */
const char *dwarf_unit_string(const struct dwarf_unit *unit, enum dwarf_section home,
			      struct dwarf_value value);

/* The address that a value of an address form stands for. False if there is none. */
bool dwarf_unit_address(const struct dwarf_unit *unit, struct dwarf_value value, uint64_t *out);

/* Whether this code is wholly another unit's, as an inline function is for all
 * but one of the units that emitted it. No look-up would reach it here. */
bool dwarf_unit_is_shadowed(const struct dwarf_unit *unit, uint64_t start, uint64_t end);

/* "unit at .debug_info+0x...: what". */
MUST_USE struct error *dwarf_unit_damage(const struct dwarf_unit *unit, const char *what);
