/* The filters that change stacks: --no-inlines, --hide, --only, --root and --fold-recursion. They
 * change the profile itself, so no report or export needs to know of them. */
#pragma once

#include "profile/profile.h"

/* Leaves each frame only the function that the compiler emitted, at the line of its own source. */
void rewrite_without_inlines(struct profile *profile);

struct rewrite_rules {
	const bool *hidden; // by function: it is taken out
	const bool *roots;  // likewise: the outermost of these begins a stack; NULL for none
	bool folds_recursion;
};

/* Replaces the table of stacks. `new_stacks` has an entry for each old stack, and gets its new
 * number, or NO_INDEX if it has none of the roots. The totals are left as they are. */
struct error *rewrite_stacks(struct profile *profile, const struct rewrite_rules *rules,
			     uint32_t *new_stacks);
