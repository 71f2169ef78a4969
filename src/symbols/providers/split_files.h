/* Finds the .dwo file or the .dwp package that holds a skeleton unit's other
 * half. A file is taken only if it has a unit with the skeleton's id. */
#pragma once

#include "base/containers/id_map.h"
#include "binary/debug_file.h"
#include "dwarf/split.h"

/* Set the first three members and zero the rest. */
struct split_files {
	const struct elf_image *program, *debug;
	const struct debug_search *search;

	struct once packages_once;
	VEC(struct elf_image *) packages;
	pthread_mutex_t lock;
	VEC(struct elf_image *) objects; // the .dwo files in use
	bool has_mapped_objects;	 // and not only copies
	struct id_map counted;		 // the files whose size the store has been told
};

void split_files_fini(struct split_files *files);

/* Sets `out` only on success. The unit is valid until split_files_fini. Thread-safe. */
MUST_USE struct error *split_files_find(struct split_files *files, struct dwarf_unit *skeleton,
					struct dwarf_unit **out);

MUST_USE struct error *split_files_check_unchanged(struct split_files *files);
