/* Gets hold of the bytes behind a mapping of a live process.
 *
 * The path is only a hint: the file may have been deleted or replaced since,
 * or lie in another mount namespace. A candidate counts only if it has the
 * build id, or else the inode, that the kernel reported. */
#pragma once

#include <limits.h>

#include "binary/elf_image.h"
#include "recorder/raw_event.h"

/* The mapping's path without the kernel's " (deleted)". Returns `path`. */
const char *mapped_file_path(const struct raw_map *map, char path[PATH_MAX]);

/* Whether the path is that of a file or the vDSO, and no name for anonymous memory. */
bool mapped_file_is_named(const char *path);

/* Whether the kernel's description of the mapping fits this image. */
bool mapped_file_matches(const struct raw_map *map, const struct elf_image *image);

/* Opens the file or, failing that, rebuilds what the process has loaded of it.
 * The error says why its path would not do. */
MUST_USE struct error *mapped_file_open(uint32_t pid, const struct raw_map *map,
					struct elf_image **out);

/* A descriptor of a file that is no ELF file, such as a jitdump. `pid` is 0 for a process of the
 * past, of whose file only the path counts. */
MUST_USE struct error *mapped_file_open_data(uint32_t pid, const struct raw_map *map, int *out);

MUST_USE struct error *mapped_file_open_vdso(uint32_t pid, const struct raw_map *map,
					     struct elf_image **out);

/* The run-time address minus the link address. False if no segment is mapped there. */
bool mapped_file_bias(const struct raw_map *map, const struct elf_image *image, uint64_t *bias);
