/* The rows that frames of interpreted code have in one profile. Each source file is a module. The
 * frames come with their names, so nothing is looked up for them later. */
#pragma once

#include "base/containers/id_map.h"
#include "profile/profile.h"
#include "runtimes/scripts/script_functions.h"

/* Set `functions`, and zero the rest. */
struct script_rows {
	struct script_functions *functions;
	struct id_map frames;  // by the address of an unwind_frame
	struct id_map modules; // by the string of their path
};

void script_rows_fini(struct script_rows *rows);

MUST_USE struct error *script_rows_intern(struct script_rows *rows, struct profile *profile,
					  struct unwind_frame frame, uint32_t *out);
