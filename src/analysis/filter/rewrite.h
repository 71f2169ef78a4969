/* The filters that change stacks: --no-inlines, --hide and --fold-recursion. They change the
 * profile itself, so no report or export needs to know of them. */
#pragma once

#include "profile/profile.h"

/* Leaves each frame only the function that the compiler emitted, at the line of its own source. */
void rewrite_without_inlines(struct profile *profile);

/* Replaces the table of stacks. `hidden` says by function which to take out. `new_stacks` has an
 * entry for each old stack, and gets its new number. The totals are left as they are. */
struct error *rewrite_stacks(struct profile *profile, const bool *hidden, bool fold_recursion,
			     uint32_t *new_stacks);
