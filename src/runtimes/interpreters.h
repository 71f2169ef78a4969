/* Finds the interpreters among the files that a recording's processes map. */
#pragma once

#include "base/containers/id_map.h"
#include "process/address_space.h"
#include "runtimes/scripts/interpreter.h"
#include "runtimes/scripts/script_functions.h"

/* Zeroed, it has found none. It must not move. */
struct interpreters {
	struct script_functions functions;
	VEC(struct interpreter *) of_modules; // NULL for most
	struct id_map places;		      // in that, by the id of a module
};

void interpreters_fini(struct interpreters *interpreters);

/* For a mapping that has entered the space: the first known interpreter becomes the space's own.
 * *unknown is set if it holds one whose frames we cannot read, and is otherwise NULL. */
MUST_USE struct error *interpreters_observe(struct interpreters *interpreters,
					    struct address_space *space,
					    const struct mapping *mapping,
					    const struct interpreter **unknown);
