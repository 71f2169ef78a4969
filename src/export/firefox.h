/* The Firefox Profiler's Gecko format, version 24, which it upgrades on loading. Each of its rows
 * is one interval, so samples of unequal weight, and waits, are laid out as nominal samples. */
#pragma once

#include <stdio.h>

#include "load/load.h"

/* The profile must have been loaded with its timeline. */
struct error *firefox_write(struct loaded *loaded, FILE *stream);
