/* Walks the frames of one thread state of CPython, and finds the anchor of each run of them.
 *
 * Up to 3.11 the anchors are a list of "C frames", beside the frames. From 3.12 each run ends in an
 * entry frame, which itself lies on the native stack. */
#pragma once

#include "runtimes/python/code.h"

/* The innermost, or 0. The state may be another thread's, and changing. */
uint64_t python_first_anchor(const struct python *python, struct remote_memory *memory,
			     uint64_t state);

/* False if they make no sense, as they may while one is being entered. */
bool python_walk_frames(struct python_codes *codes, const struct python *python,
			struct script_walk *walk, uint64_t state);
