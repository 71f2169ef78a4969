/* Whole files in and out. Errors name the path. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/io/buffer.h"
#include "base/io/file_map.h"

/* Opens a regular file to read, and refuses anything else without opening it. */
MUST_USE struct error *file_open_regular(const char *path, int *fd);

/* Whether both paths lead to one file. */
bool file_is_same(const char *a, const char *b);

/* Standard output or error, if it is redirected to the regular file at `path`; otherwise -1.
 * To empty or replace that file because -o leads to it loses what others wrote there. */
int file_redirected_stream(const char *path);

/* Appends all that is left to read, from a pipe or from /proc too, and refuses
 * more than `limit` bytes. */
MUST_USE struct error *file_read(const char *path, size_t limit, struct buffer *out);
MUST_USE struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out);

MUST_USE struct error *file_write_all(int fd, const char *name, struct bytes data);
