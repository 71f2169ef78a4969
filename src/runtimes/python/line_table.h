/* The source lines of a code object's instructions, from its co_linetable. */
#pragma once

#include "base/bytes.h"
#include "base/containers/vec.h"

/* Instructions are counted in code units, of two bytes. */
struct python_line {
	uint32_t end; // of the instructions that have this line
	uint32_t line;
};

typedef VEC(struct python_line) python_lines;

/* Appends ascending entries. Instructions that the compiler made up get the first line. False
 * without memory. */
MUST_USE bool python_lines_decode(unsigned minor, struct bytes table, uint32_t first_line,
				  python_lines *out);

/* 0 past the last instruction. */
uint32_t python_lines_find(const struct python_line *lines, size_t count, uint64_t instruction);
