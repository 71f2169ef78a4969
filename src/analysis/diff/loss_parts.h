/* Divides the loss of one step among call paths.
 *
 * Paths are followed from their innermost function outwards, since work often moves to other
 * callers when there are threads: from main to a thread's function, say. A function's loss is
 * divided among its callers only so far as one caller's gain does not just offset another's loss.
 */
#pragma once

#include "analysis/diff/scaling.h"

/* Fills in the step's `loss` and `parts`. */
struct error *loss_parts_find(const struct scaling *scaling, struct scaling_step *step);
