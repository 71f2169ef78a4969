/* Files mapped into memory, and what happens when one is truncated meanwhile.
 *
 * Reading a page that the file has lost raises SIGBUS. A program can guard its
 * mappings: such a mapping then reads as zeros and is marked as cut, and whoever
 * has read it asks before trusting the result. A NUL follows every mapping, so
 * that a string ends even if its bytes change. All is thread-safe. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"
#include "base/error.h"

/* Maps a regular file read-only; anything else is refused without blocking.
 * An empty file gives empty bytes. Release them with file_unmap. */
MUST_USE struct error *file_map(const char *path, struct bytes *out);

/* The same from a descriptor, which is not kept. `name` is for errors. */
MUST_USE struct error *file_map_fd(int fd, const char *name, struct bytes *out);

void file_unmap(struct bytes *mapped);

/* Takes over SIGBUS, for a program's start. Any other SIGBUS is handled as it was before, and a
 * program that we start inherits what we did. */
void file_guard_mappings(void);

/* For code that also runs in a library, where nobody has called that. It then reads the file into
 * the mapping's place, or takes over SIGBUS if the file is too large for that. */
MUST_USE struct error *file_mapping_secure(struct bytes mapped, int fd);

/* Asking makes the caller the one to tell the user. */
bool file_mapping_was_cut(struct bytes mapped);

/* An error if a mapping has been cut and nobody has asked about it. For a program's end. */
MUST_USE struct error *file_unreported_cut(void);

/* Puts a private copy in the mapping's place, which no change to the file can reach. It needs
 * the guard, and is false if it fails. */
bool file_mapping_detach(struct bytes mapped);
bool file_mapping_is_detached(struct bytes mapped);
