/* Takes the regions that threads are in from one file of a rotating recording to the next. Each
 * file has both ends of every visit, so that it stands alone and all of them join. */
#pragma once

#include "recorder/profile_rows.h"

typedef VEC(struct profile_mark) open_regions;

/* Ends them at the end of the profile's run, and lists their beginnings. */
MUST_USE struct error *open_regions_end(struct profile *last, open_regions *out);

/* Begins them again, in the threads that are left. */
MUST_USE struct error *open_regions_begin(const open_regions *regions, const struct profile *last,
					  struct profile_rows *next);
