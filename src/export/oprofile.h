/* The text of OProfile's `opreport --callgraph`: for each function its callers, itself, and its
 * callees, in nominal samples. Unlike there, recursion counts a sample once on each arc. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

struct error *oprofile_write(const struct view *view, FILE *stream);
