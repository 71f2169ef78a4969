/* Applies source path rules to a profile. */
#pragma once

#include "profile/profile.h"
#include "symbols/path_rules.h"

/* Leads every frame to locations and functions with the new paths. `rules` may be NULL. */
MUST_USE struct error *profile_move_sources(struct profile *profile,
					    const struct path_rules *rules);
