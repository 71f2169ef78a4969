/* GNU gprof's text: a flat profile, then a call graph. A sampler counts no calls, so the `called`
 * columns hold nominal samples. Times on an arc are measured, and not shared out by those counts.
 */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

struct error *gprof_write(const struct view *view, FILE *stream);
