/* Go's pclntab: the table by which its runtime prints tracebacks. It survives
 * stripping, and gives names, lines, inlined calls and the size of each frame.
 *
 * This reads the layouts of Go 1.16 and later, in place. An open table is only
 * read, so any number of threads may use it. */
#pragma once

#include "binary/elf_image.h"

enum go_version {
	GO_1_16,
	GO_1_18, // offsets in place of pointers
	GO_1_20, // with the line at which each function is declared
};

struct go_table {
	const struct elf_image *image;
	enum go_version version;
	uint8_t word_size, instruction_unit;
	uint32_t function_count;
	uint64_t text_addr;	// what entries are relative to
	uint64_t funcdata_addr; // what inline trees are relative to; 0 if unknown
	struct bytes names, unit_files, files, values, functions;
};

/* `table_bytes` may run on past the table. False if they begin with none that we read. */
bool go_table_parse(struct bytes table_bytes, struct go_table *out);

/* Finds the table in an image, which must outlive it. False if it has none. */
bool go_table_open(const struct elf_image *image, struct go_table *out);

enum go_function_flag {
	GO_TOP_FRAME = 1 << 0, // where tracebacks end
	GO_WRITES_SP = 1 << 1, // so its frame size cannot be relied on
};

struct go_function {
	const char *name;    // never NULL
	uint64_t start, end; // with the padding that follows it
	uint32_t decl_line;  // 0 before Go 1.20
	uint8_t flags;	     // enum go_function_flag
	uint32_t frame_size; // at the address that was asked for, without the return address

	// For go_find_source.
	uint32_t file_values, line_values, inline_values, first_unit_file;
	struct bytes inline_tree;
};

bool go_find_function(const struct go_table *table, uint64_t elf_addr, struct go_function *out);

struct go_source {
	const char *name, *file; // the file may be NULL
	uint32_t line, decl_line;
	bool is_inlined;
	uint64_t call_addr; // if so, an address whose source is the call
};

/* The innermost function at an address in `function`, and the place in it. */
struct go_source go_find_source(const struct go_table *table, const struct go_function *function,
				uint64_t elf_addr);
