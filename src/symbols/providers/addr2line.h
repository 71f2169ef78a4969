/* binutils' addr2line as a provider, in place of our own DWARF reader: a second
 * opinion. One process serves a module for as long as the provider lives.
 *
 * It answers only where addr2line gives a line, since without one that program
 * names the nearest symbol, however far away. Its answers have no range. */
#pragma once

#include "symbols/module.h"

/* *out is NULL if the module has no DWARF. */
MUST_USE struct error *addr2line_provider_open(struct module *module, struct provider **out);

/* Whether the program can be started at all. */
MUST_USE struct error *addr2line_check(void);
