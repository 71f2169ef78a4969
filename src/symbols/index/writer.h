/* Writes an index file; format.h has its layout. */
#pragma once

#include "symbols/index/format.h"
#include "symbols/providers/dwarf_source.h"

struct index_recipe {
	struct index_key key;
	/* Halves the time of a batch in C++, and more than doubles that of writing. */
	bool with_demangled_names;
};

/* Decodes every unit and writes to the empty file `fd`, which `path` names in
 * errors. Refuses a source with a problem, whose answers may yet get better,
 * and stops before the file grows past `size_limit`. */
MUST_USE struct error *index_write(struct dwarf_source *source, struct index_recipe recipe, int fd,
				   const char *path, uint64_t size_limit);
