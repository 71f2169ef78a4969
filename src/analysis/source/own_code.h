/* Finds the user's own code in a stack: the place that they can change.
 *
 * That is the innermost function with source that is not an installed library's. If there is none,
 * as in a packaged program, it is the innermost with a name, and then any. The C library, language
 * runtimes, MPI and OpenMP never count. */
#pragma once

#include "profile/profile.h"

/* Gives a location for each stack, or NO_INDEX, for the caller to free. Every frame must have a
 * location. */
struct error *own_code_find(const struct profile *profile, uint32_t **out);

/* Of a function. Higher is more surely the user's, and 0 is never. */
unsigned own_code_rank(const struct profile *profile, uint32_t row);

/* The same for one stack, and with the next such function further out. */
struct own_call {
	uint32_t location, caller; // or NO_INDEX
};

struct own_call own_code_call(const struct profile *profile, uint32_t stack);
