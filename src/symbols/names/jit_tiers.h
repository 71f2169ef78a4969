/* A JIT compiler translates a function several times, and runtimes mark each copy's name with the
 * tier that made it. To a programmer they are one function. */
#pragma once

#include "base/io/buffer.h"

/* Appends the name without its mark. False, with nothing appended, if it has none. */
bool jit_tier_drop(const char *name, struct buffer *out);
