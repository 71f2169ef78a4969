/* Reads the code around a module's frames, and stores what it shows: each frame's loop and kind of
 * work, and whether its function was optimised. */
#pragma once

#include "process/frame_names.h"
#include "symbols/module.h"

struct frame_address {
	uint64_t elf_addr;
	uint32_t frame; // it has a location
};

/* Sorts `frames`. Those whose code cannot be read stay as they are. */
MUST_USE struct error *frame_loops_store(struct frame_namer *namer, struct module *module,
					 struct frame_address *frames, uint32_t count);
