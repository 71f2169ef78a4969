/* speedscope's JSON: one sampled profile for each thread, in the order of time. */
#pragma once

#include <stdio.h>

#include "load/load.h"

/* The profile must have been loaded with its timeline. */
struct error *speedscope_write(struct loaded *loaded, FILE *stream);
