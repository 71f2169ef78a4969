/* From a frame of CPython to its function and line.
 *
 * A code object's address proves nothing, since a new one is often made where an old one was. So
 * its name and file are read for every sample, and only its decoded lines are kept. */
#pragma once

#include "base/containers/id_map.h"
#include "base/io/buffer.h"
#include "runtimes/python/line_table.h"
#include "runtimes/python/python.h"
#include "runtimes/scripts/script_walk.h"

struct python_code {
	uint32_t function; // of script_functions.h; NO_INDEX for the interpreter's own shims
	uint32_t first_line;
	uint32_t lines_at, line_count;
};

/* Zeroed, it is empty. */
struct python_codes {
	VEC(struct python_code) known;
	struct id_map by_fingerprint;
	python_lines lines;
	struct buffer name, file, table;

	// Of the sample in hand.
	uint64_t code_type, latest_addr;
	uint32_t latest;
};

void python_codes_fini(struct python_codes *codes);

/* Before each sample. */
void python_codes_begin(struct python_codes *codes);

/* Pushes the frame at that address onto the walk. False if it is none, or the walk must end. */
bool python_push_frame(struct python_codes *codes, const struct python *python,
		       struct script_walk *walk, uint64_t frame);
