/* Copies CPython's strings. Each replaces what its buffer held, and fails the memory for an object
 * that makes no sense. */
#pragma once

#include "base/io/buffer.h"
#include "runtimes/python/layout.h"
#include "runtimes/scripts/remote_memory.h"

/* A str, as UTF-8. One that is longer than any path is shortened. */
void python_read_text(const struct python_layout *layout, struct remote_memory *memory,
		      uint64_t object, struct buffer *out);

/* A bytes, up to `most`. */
void python_read_bytes(const struct python_layout *layout, struct remote_memory *memory,
		       uint64_t object, size_t most, struct buffer *out);
