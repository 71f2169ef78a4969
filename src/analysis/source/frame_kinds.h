/* What part each frame of a profile plays in a stack, as its programmer sees that. */
#pragma once

#include "profile/profile.h"

enum frame_kind {
	FRAME_IS_PROGRAM,
	FRAME_IS_SCRIPT,
	FRAME_IS_INTERPRETER, // its own code, and not an extension's or its host's
	FRAME_IS_GENERATED,   // code in anonymous memory
	FRAME_IS_OPENMP,
	FRAME_IS_SYSTEM,
};

/* By the last part of its path. */
bool module_is_library(const char *module);

/* Gives one for each frame, for the caller to free. Every frame must have a location. */
struct error *frame_kinds_find(const struct profile *profile, uint8_t **out);

/* For a stack that sleeps on a futex: whether a script is taking one of its language's
 * locks there. It needs no name of the interpreter or the C library, which are often stripped. */
bool script_takes_lock(const struct profile *profile, uint32_t stack);
