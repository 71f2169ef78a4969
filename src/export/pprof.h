/* pprof's gzipped protocol buffer. It has totals by stack, with the thread, process and rank as
 * labels, and no timeline. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

struct error *pprof_write(const struct view *view, FILE *stream);
