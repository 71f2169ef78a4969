/* A process of a profile as a target. Its files answer where they can still be
 * found, and the names in the profile answer where they cannot. */
#pragma once

#include "process/target.h"

/* Takes the mappings of the process that has the target's pid, or a thread of that number; for
 * ANY_PID the profile must have just one process. They are those that it had `time_ns` after the
 * recording began or, for UINT64_MAX, the last at each address. The profile must outlive the
 * target. */
MUST_USE struct error *target_use_profile(struct target *target, const struct profile *profile,
					  uint64_t time_ns);
