/* The text of a mapping file. Its content tells which of two formats it has:
 *
 *	ADDRESS [SIZE] TYPE NAME	nm, with any of -C, -n and -S; also kallsyms
 *	START SIZE NAME			a perf map, as JIT compilers write
 *
 * A line such as "1000 b name" fits both, so the format is that of the file's
 * other lines, and is never chosen line by line. */
#pragma once

#include "base/io/buffer.h"
#include "symbols/providers/symbol_table.h"

enum map_format { MAP_NM, MAP_PERF };

struct map_summary {
	enum map_format format;
	uint32_t usable_lines;
	uint32_t bad_lines, first_bad_line; // neither headings nor undefined symbols are bad
};

/* Moves the text into `list`, which must be empty, and whose names point into
 * it. A text without one usable line is an error. */
MUST_USE struct error *map_parse(struct buffer *text, struct symbol_list *list,
				 struct map_summary *summary);
