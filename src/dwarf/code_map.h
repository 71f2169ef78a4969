/* All that one unit says about its addresses, as flat arrays.
 *
 * They hold no pointers, so an index file stores them as they are, and one
 * look-up serves both. Functions and files appear only as numbers. The look-up
 * trusts none of the numbers. */
#pragma once

#include "dwarf/span_map.h"

#define NO_FILE UINT16_MAX

struct source_position {
	uint32_t line, discriminator;
	uint16_t file, column;
};

/* A function's own code, or one inlined call in it. */
struct code_scope {
	uint32_t parent; // always an earlier scope; NO_INDEX unless inlined
	uint32_t function;
	struct source_position call;
};

/* Row i runs from starts[i] to starts[i + 1]. A gap is a row with NO_FILE and line 0. */
struct line_rows {
	const uint64_t *starts;
	const struct source_position *positions;
	uint32_t count;
};

struct code_map {
	struct line_rows rows;
	struct span_map innermost, outermost; // to scopes
	const struct code_scope *scopes;
	uint32_t scope_count;
};

struct code_frame {
	uint32_t function; // NO_INDEX for a line outside any function
	struct source_position position;
};

/* Stores the frames at an address, innermost first, and returns their number. A
 * chain longer than `capacity` keeps its innermost frames and its outermost one. */
uint32_t code_map_frames(const struct code_map *map, uint64_t elf_addr, struct code_frame *frames,
			 uint32_t capacity);

/* The run of the outermost function's code that holds an address; zeros if there is none. */
struct addr_range code_map_extent(const struct code_map *map, uint64_t elf_addr);
