/* Whole files in and out. Errors name the path. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"

/* Maps a regular file read-only; anything else is refused without blocking.
 * An empty file gives empty bytes. Release them with file_unmap. */
MUST_USE struct error *file_map(const char *path, struct bytes *out);

/* The same from a descriptor, which is not kept. `name` is for errors. */
MUST_USE struct error *file_map_fd(int fd, const char *name, struct bytes *out);

void file_unmap(struct bytes *mapped);

/* Appends all that is left to read, from a pipe or from /proc too, and refuses
 * more than `limit` bytes. */
MUST_USE struct error *file_read(const char *path, size_t limit, struct buffer *out);
MUST_USE struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out);

MUST_USE struct error *file_write_all(int fd, const char *name, struct bytes data);
