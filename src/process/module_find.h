/* Finds the file of a profile's module again, perhaps on another machine.
 *
 * Its path is only where to look first: a file is taken when it has the recorded
 * build id or, where there was none, the recorded size and time. */
#pragma once

#include "profile/profile.h"
#include "symbols/module.h"

/* Tries the sysroot, the path itself, and then everywhere that a debug file can
 * be, since that serves as well. The error is ERROR_NOT_FOUND, and gives both
 * ids, if what lies at the path is another build. */
MUST_USE struct error *module_find(const struct profile *profile, uint32_t row,
				   const struct symbol_settings *settings, struct module **out);

/* NULL if the file at `path` may be the debug file of one of the modules. Otherwise the
 * error gives its build id, and that of the module for which it was most likely meant. */
MUST_USE struct error *module_check_debug_file(const struct profile *profile, const char *path);
