/* Reads the code around a module's frames, and stores what it shows: each frame's loop and kind of
 * work, and whether its function was optimised. */
#pragma once

#include "process/frame_names.h"
#include "process/loops/code_facts.h"

/* `frames` have locations, and only their first three fields set; they are sorted. Those whose code
 * cannot be read stay as they are. It may use all cores. */
MUST_USE struct error *frame_loops_store(struct frame_namer *namer, struct module *module,
					 struct frame_address *frames, uint32_t count);
