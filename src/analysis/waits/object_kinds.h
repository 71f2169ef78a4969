/* The kinds of object that a wait can have, in words. */
#pragma once

#include "profile/profile.h"

/* "file", "lock", "unknown" and so on: for people, and fixed for programs. */
extern const char *const object_kind_names[PROFILE_OBJECT_KIND_COUNT];

bool function_takes_lock(const char *name);

/* The kernel knows only futexes. The innermost functions of the wait's stack tell what one is for.
 * A kind that a newer Sonde wrote is unknown. */
enum profile_object_kind object_kind_of(const struct profile *profile,
					const struct profile_wait *wait);

/* By its holder or by the stack, and not just because its word looks like a lock's. */
bool object_is_surely_lock(const struct profile *profile, const struct profile_wait *wait);
