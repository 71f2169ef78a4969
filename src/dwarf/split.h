/* Split DWARF. A skeleton unit in the binary keeps the addresses and the lines,
 * while the functions are in a .dwo file, or with all others in a .dwp package. */
#pragma once

#include "dwarf/unit.h"

struct split_sections {
	struct bytes sections[DWARF_SECTION_COUNT]; // .debug_info.dwo and so on
	struct bytes package_index;		    // .debug_cu_index; empty in a .dwo file
};

/* Finds the open skeleton's other half. It lives in the skeleton's store. */
MUST_USE struct error *split_unit_find(struct dwarf_unit *skeleton,
				       const struct split_sections *split, struct dwarf_unit **out);
