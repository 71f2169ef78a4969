/* The short forms in which people type the name of a function. */
#pragma once

#include "base/io/buffer.h"

/* Makes "a::f<int>(char) const" into "a::f", in `bare`. NULL without memory. */
const char *name_make_bare(const char *name, struct buffer *bare);

/* Whether `wanted` is the name, or the name without some outer scopes or a return type. */
bool name_ends_with(const char *name, const char *wanted,
		    int (*compare)(const char *, const char *));
