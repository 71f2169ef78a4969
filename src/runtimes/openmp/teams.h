/* Puts the samples of OpenMP's workers under the call path that began their region.
 *
 * It holds them back until the samples of their leaders around the same moment have come too. A
 * worker's leader is, as a rule, the thread that created it. */
#pragma once

#include "base/containers/id_table.h"
#include "runtimes/openmp/matching.h"

struct team_output {
	struct error *(*write)(void *context, const struct profile_sample *sample, uint8_t tag);
	void *context;
};

/* Set `output` and what `stacks` asks for, and zero the rest. Threads are rows of the profile. */
struct teams {
	struct team_output output;
	struct region_stacks stacks;

	struct matching matching;
	struct id_table threads;
	uint64_t opened_at; // the time of the first sample since it was last settled, or 0
};

void teams_fini(struct teams *teams);

MUST_USE struct error *teams_add_thread(struct teams *teams, uint32_t thread, uint32_t creator,
					uint64_t time);

/* Each sample with a stack goes to the output with its tag, now or when it is settled. */
MUST_USE struct error *teams_take(struct teams *teams, const struct profile_sample *sample,
				  uint8_t tag);

/* For a leader that sleeps, and so has no samples. This one is not written. */
MUST_USE struct error *teams_observe(struct teams *teams, const struct profile_sample *sample);

/* Writes all that it holds. It also does so by itself, if flushes are far apart. */
MUST_USE struct error *teams_settle(struct teams *teams);

/* Whether the thread may have workers that are busy at about this time. */
bool teams_is_leading(const struct teams *teams, uint32_t thread, uint64_t time);
