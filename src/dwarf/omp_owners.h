/* Finds the function that the body of an OpenMP construct was written in. GCC puts a body's entry
 * inside its owner's. clang puts it anywhere, and names it after its owner only from version 17
 * on, and never for a task; but the owner has code at the line of the directive. */
#pragma once

#include "dwarf/unit_code.h"

/* The entry of the function around a body's entry. Its unit is NULL if there is none. */
struct die_ref omp_owner_around(struct die_ref body);

/* Gives an owner to the bodies among `functions`, which are those of `code`, that lack one. A body
 * that several functions could own, as the instances of a template do, stays without. */
MUST_USE struct error *omp_owners_find(struct dwarf_store *store, const struct unit_code *code,
				       struct dwarf_function *functions);
