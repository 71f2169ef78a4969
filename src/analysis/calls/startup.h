/* Finds the functions that only bring a thread to the program's own code, and so say nothing.
 *
 * Those are the frames from a thread's entry on, for as long as each is part of the system or of a
 * language's runtime, or is in a library and passes its time on to one callee. Python's import
 * machinery is such code wherever it stands. */
#pragma once

#include "analysis/calls/call_tree.h"

/* Gives a flag for each group, for the caller to free: whether all its calls are of that kind. The
 * tree must be by function or by line. */
struct error *startup_find(const struct call_tree *tree, const struct profile *profile, bool **out);
