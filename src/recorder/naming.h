/* Gives a recording's frames their names and lines, from the files that its recorder holds. It
 * needs nothing else of the recorder, so it can run on another thread while the recording goes on.
 */
#pragma once

#include "process/resolve.h"
#include "symbols/maps/kernel_symbols.h"

struct naming {
	struct profile *profile;
	const struct symbol_settings *settings;
	unsigned vector_bits; // as for resolve_options
	struct kernel_symbols *kernel_symbols;
	VEC(struct held_source) sources; // by module
};

MUST_USE struct error *naming_run(struct naming *naming);
void naming_fini(struct naming *naming);
