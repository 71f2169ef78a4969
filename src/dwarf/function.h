/* A function's names and declaration. They are spread over a chain of entries,
 * from the code to its abstract origin to the declaration in its class. */
#pragma once

#include "dwarf/die.h"

/* Unknown fields are NULL or 0, unless their comments say otherwise. */
struct dwarf_function {
	const char *name; // bare
	const char *linkage_name;
	/* With its namespaces, classes and modules. NULL where a mangled
	 * linkage name says all that and more. */
	const char *qualified_name;
	const char *decl_file;
	const uint8_t *decl_md5; // of that file when it was compiled: 16 bytes
	uint32_t decl_line;
	uint32_t
		owner; // of an OpenMP body: the unit's function that it was written in, or NO_INDEX
	/* If its mangled name is left out: a span of the unit's outermost scopes that holds its
	 * own code, for which a symbol table may have that name. Else NO_INDEX. */
	uint32_t code_span;
	bool is_mangled; // its language gives the linker another name than `name`
	bool is_omp_body;
	uint8_t optimisation; // of the unit that holds its code: enum optimisation
};

/* `language` serves for entries in a unit that names none, as dwz's do. False
 * if the chain is broken; what was found before the break is still given.
 * `declaration`, unless NULL, gets the chain's end, which all copies of the function share. */
bool dwarf_function_read(struct die_ref entry, enum language_family language,
			 struct dwarf_function *out, struct die_ref *declaration);
