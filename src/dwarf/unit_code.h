/* Decodes one unit: its lines, functions and inlined calls. */
#pragma once

#include "dwarf/code_map.h"
#include "dwarf/function.h"

struct unit_code {
	struct code_map map;
	const struct dwarf_function *functions;
	const char *const *files; // NULL for a file that no code comes from
	uint32_t function_count, file_count;
};

/* An error tells of the first damage. `out` then holds what can be trusted: the
 * lines without the functions, or the other way round. For split DWARF, pass the split unit. */
MUST_USE struct error *unit_code_read(struct dwarf_unit *unit, struct unit_code *out);
