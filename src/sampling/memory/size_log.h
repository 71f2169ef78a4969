/* Chooses which readings of a process's size go into the profile: those that show a change, fewer
 * as the run grows long, and always the largest. */
#pragma once

#include "profile/profile.h"

/* Zeroed, it is ready. */
struct size_log {
	uint64_t peak; // of all readings

	// Private.
	uint64_t stored_peak;
	struct profile_size stored, latest;
	struct profile_size highest; // since `stored`
};

/* Rows are about `spacing_ns` apart at the least. */
MUST_USE struct error *size_log_add(struct size_log *log, struct profile *profile,
				    struct profile_size reading, uint64_t spacing_ns);

/* Stores what it has held back. */
MUST_USE struct error *size_log_flush(struct size_log *log, struct profile *profile);

/* Whether two sizes are far enough apart to be told from each other in a graph. */
static inline bool sizes_differ(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) > MAX(a, b) / 128;
}
