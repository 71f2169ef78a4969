/* Counts the unnamed code of a stripped file for the function through which it was entered: the
 * nearest caller in that file that has a name, or else a library's outermost frame.
 *
 * This is done to the call tree and not to the stacks, so that the filters and the quality figures
 * still see what was sampled. */
#pragma once

#include "profile/profile.h"

/* For a stack whose innermost function is unnamed: the stack of a caller that it counts for, or
 * NO_INDEX if it stands for itself. That caller may count for another in turn. */
uint32_t unnamed_code_owner(const struct profile *profile, struct profile_stack stack);
