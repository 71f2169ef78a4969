/* The form of a name that the page shows where there is little room. */
#pragma once

#include "base/io/buffer.h"

/* A C++ name without its return type, template arguments and parameters, in `brief`. NULL if it has
 * no shorter form, or without memory. */
const char *brief_name(const char *name, struct buffer *brief);
