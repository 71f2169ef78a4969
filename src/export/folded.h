/* Folded stacks, as flamegraph.pl reads them: on each line the frames from the root on, joined by
 * semicolons, then a space and the weight in nanoseconds or events. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

struct error *folded_write(const struct view *view, FILE *stream);
