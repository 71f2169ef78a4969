/* Times in rotating recordings. A part's time counts from the start of the whole, and recordings
 * that are read together, as of a server that was restarted, follow each other as on the calendar.
 */
#pragma once

#include "analysis/view.h"
#include "base/containers/id_map.h"

/* Those whose parts are being read, each as far as these span it. Zeroed, it has none. */
struct whole_runs {
	VEC(struct profile_run) runs;
	struct id_map by_id;
	struct time_span calendar; // of them all
};

MUST_USE struct error *whole_runs_add(struct whole_runs *whole, const struct profile_run *part);
void whole_runs_fini(struct whole_runs *whole);

/* In nanoseconds since 1970. */
struct time_span calendar_of(const struct profile_run *run);
struct time_span calendar_of_rotating(const struct profile *profile);

/* Makes all rotating recordings begin with the first. A start may wrap around: see clock_since. */
MUST_USE struct error *whole_runs_align(struct profile *profile);
