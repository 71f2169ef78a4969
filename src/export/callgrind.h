/* Valgrind's callgrind format, for KCachegrind: the self cost of each source line, and the cost of
 * each call from it. A call's cost is that of the samples in which it is its callee's outermost, so
 * the calls into a function add up to its total even in recursion. Its count is of samples. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

struct error *callgrind_write(const struct view *view, FILE *stream);
