/* libiberty's demanglers, kept within bounds. A short name can make them print
 * without end, or run for years and print nothing. */
#pragma once

#include "base/io/buffer.h"

/* libiberty's parser takes stack in proportion to a name, up to 1 MB for this length. Its own
 * limit of 1,024 characters is too low for templates. */
enum { MAX_MANGLED = 4096 };

/* Appends what c++filt makes of a C++ or Rust name, less Rust's hashes. False,
 * with nothing appended, for any other name and for one past a limit. */
bool demangle(const char *name, struct buffer *out);

/* For a C++ name that demangle() refuses, whatever its length: appends the function's scoped name
 * without its parameters, or as much of that as can be read. False if nothing can. */
bool demangle_scopes(const char *name, struct buffer *out);
