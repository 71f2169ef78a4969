/* Compilers move the body of an OpenMP construct into a function of its own. These are the names
 * that they give to such a body, in debug data and in symbol tables alike. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether `name`, mangled or not, is a body's. It begins with the name of its owner, the function
 * that it was written in, and *owner_length is the length of that: 0 if the compiler left it out.
 */
bool omp_name_split(const char *name, size_t *owner_length);

static inline bool omp_name_is_body(const char *name)
{
	size_t owner_length;
	return omp_name_split(name, &owner_length);
}
