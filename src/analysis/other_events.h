/* A view is of one event. Lest that pass for all that was recorded, a note names the others. */
#pragma once

#include "profile/profile.h"

/* Before the totals are narrowed. *out is the note's text, or 0 if no other event has samples. */
MUST_USE struct error *other_events_describe(struct profile *profile, uint32_t shown,
					     profile_string *out);
