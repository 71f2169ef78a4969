/* The names of the D language. libiberty reads them too, but with no limit on time or memory, and
 * it aborts when memory runs out. */
#pragma once

#include "base/io/buffer.h"

bool d_name_is(const char *name);

/* Appends "shapes.Grid.relax(long)". If the name cannot be read to its end, the result is false,
 * and only the leading scopes that could be read are appended. */
bool d_name_demangle(const char *name, struct buffer *out);
