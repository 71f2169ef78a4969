/* The last resort for a file that was deleted before we could open it: its
 * loaded segments, read back from the process. They hold the unwind tables and
 * the dynamic symbols, but no other symbols and no lines. */
#pragma once

#include "binary/elf_image.h"
#include "recorder/raw_event.h"

/* False if the process no longer has that file mapped there, or is not 64-bit. */
bool loaded_image_rebuild(uint32_t pid, const struct raw_map *map, const char *path,
			  struct elf_image **out);
