/* Functions, inlined calls and lines from a module's DWARF.
 *
 * Where the cache has a sound index of the debug file, answers come from that
 * and the DWARF is never read. They are the same answers. Freeing the provider
 * writes an index when that pays. */
#pragma once

#include "symbols/module.h"

/* Leaves *out NULL if the module has no DWARF. */
MUST_USE struct error *dwarf_provider_open(struct module *module, struct provider **out);

/* Writes the module's index now, and gives its path for the caller to free. */
MUST_USE struct error *dwarf_index_build(struct module *module, char **path);
