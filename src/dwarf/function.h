/* A function's names and declaration. They are spread over a chain of entries,
 * from the code to its abstract origin to the declaration in its class. */
#pragma once

#include "dwarf/die.h"

/* Unknown fields are NULL or 0. */
struct dwarf_function {
	const char *name; // bare
	const char *linkage_name;
	/* With its namespaces, classes and modules. NULL where a mangled
	 * linkage name says all that and more. */
	const char *qualified_name;
	const char *decl_file;
	const uint8_t *decl_md5; // of that file when it was compiled: 16 bytes
	uint32_t decl_line;
	bool is_mangled; // its language gives the linker another name than `name`
};

/* `language` serves for entries in a unit that names none, as dwz's do. False
 * if the chain is broken; what was found before the break is still given. */
bool dwarf_function_read(struct die_ref entry, enum language_family language,
			 struct dwarf_function *out);
