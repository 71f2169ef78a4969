/* GCC gives no linkage name to a C++ function that only its own unit can call: a static one, a
 * lambda, or one in an anonymous namespace. Debug data then has no parameters for it, and overloads
 * read alike. The symbol table has the whole name. */
#pragma once

#include "symbols/provider.h"

/* Gives each frame that has a `code_addr` the mangled name that `symbols` has for that address. */
void fuller_names_take(struct symbol_answer *answer, struct provider *symbols);
