/* The text of `perf script`: for each sample a line of who, when and how much, then its frames with
 * the innermost first, then an empty line. */
#pragma once

#include <stdio.h>

#include "load/load.h"

/* The profile must have been loaded with its timeline. */
struct error *perf_script_write(struct loaded *loaded, FILE *stream);
