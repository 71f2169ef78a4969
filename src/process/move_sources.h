/* Applies source path rules to a profile. */
#pragma once

#include "profile/profile.h"
#include "symbols/settings/path_rules.h"

/* Changes rows in place, so the profile must have no writer yet. `rules` may be NULL. */
MUST_USE struct error *profile_move_sources(struct profile *profile,
					    const struct path_rules *rules);
