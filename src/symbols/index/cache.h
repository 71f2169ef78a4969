/* The folder of index files, $XDG_CACHE_HOME/sonde/index.
 *
 * A debug file has one place there, named after its path, so a rebuilt program
 * replaces its old index. Files are only ever renamed into place or removed, so
 * readers need no lock. The least recently used go when the folder is full. */
#pragma once

#include "symbols/index/writer.h"

/* Where the index of `debug` belongs, for the caller to free. Fails where the
 * cache is turned off or has no folder, and for an image that is no file. */
MUST_USE struct error *index_cache_path(const struct elf_image *debug, char **out);

/* Maps the index; release it with file_unmap. */
MUST_USE struct error *index_cache_map(const char *path, struct bytes *out);

MUST_USE struct error *index_cache_store(const char *path, struct index_recipe recipe,
					 struct dwarf_source *source);

/* Adds the source's effort to that of earlier runs, and stores the index once
 * these have cost as much as the index would. A failure is only logged. */
void index_cache_store_if_worthwhile(const char *path, struct index_key key,
				     struct dwarf_source *source);
