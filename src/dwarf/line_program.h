/* Runs a unit's line program, giving its rows in the order of their addresses. */
#pragma once

#include "dwarf/code_map.h"
#include "dwarf/line_header.h"

/* `out` is set only on success. Marks the files that the rows use in `file_is_used`,
 * which has header->file_count places. */
MUST_USE struct error *line_program_run(const struct line_header *header, bool *file_is_used,
					struct line_rows *out);

/* A file's number as a source_position holds it. */
static inline uint16_t line_file_number(const struct line_header *header, uint64_t file)
{
	return header && file < MIN(header->file_count, NO_FILE) ? file : NO_FILE;
}
