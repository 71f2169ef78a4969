/* The header of a unit's line program: how to run it, and its source files. */
#pragma once

#include "dwarf/unit.h"

struct line_file {
	const char *name;	    // NULL for an entry that names nothing
	const uint8_t *md5;	    // 16 bytes, or NULL
	_Atomic(const char *) path; // joined on first use
	uint32_t directory;
};

struct line_header {
	const struct dwarf_unit *unit;
	struct cursor program;
	uint8_t version;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts; // of the opcodes from 1 to opcode_base - 1
	// Both are numbered as the program and the entries refer to them, in every version.
	const char **directories;
	struct line_file *files;
	uint32_t directory_count, file_count;
};

/* Read on the first call. NULL if the open unit has none, or a damaged one. */
struct line_header *dwarf_unit_lines(struct dwarf_unit *unit);

/* A file's path, joined to its directory and the compiler's, or NULL. Equal
 * paths are one pointer. Accepts a NULL header. */
const char *line_header_path(struct line_header *header, uint64_t file);
