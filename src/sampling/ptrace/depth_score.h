/* Judges whether a thread needs the `stop` sampler: whether more than 1% of
 * its recent stacks are longer than the kernel's copy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is a thread with shallow stacks. */
struct depth_score {
	uint32_t points;
	uint32_t relapses;
	bool is_deep;
};

/* Takes one more stack into account, and gives the new `is_deep`. */
bool depth_score_add(struct depth_score *score, bool is_too_long);

/* Lets the next long stack be enough. */
void depth_score_presume_deep(struct depth_score *score);
