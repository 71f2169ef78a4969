/* The bytes of an input that the user names: a file, a pipe, or "-" for standard input. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Release *out with file_unmap. Errors name the file. */
MUST_USE struct error *input_file_map(const char *path, struct bytes *out);

/* An empty file that has no name, and lasts until it is closed and unmapped. */
MUST_USE struct error *file_open_in_memory(int *fd);
