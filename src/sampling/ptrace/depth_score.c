#include "sampling/ptrace/depth_score.h"

#include "base/macros.h"

/* A long stack outweighs 99 short ones, so the points grow only above 1%. */
enum { LONG_STACK = 99, DEEP = 2 * LONG_STACK + 1, PATIENCE = 500, MOST_RELAPSES = 6 };

bool depth_score_add(struct depth_score *score, bool is_too_long)
{
	// A thread that keeps coming back is kept for longer: each return costs cut stacks.
	uint32_t patience = PATIENCE << score->relapses;
	score->points =
		is_too_long ? MIN(score->points + LONG_STACK, patience) : MAX(score->points, 1) - 1;
	if (!score->is_deep && score->points >= DEEP) {
		score->is_deep = true;
		score->points = patience;
	} else if (score->is_deep && !score->points) {
		score->is_deep = false;
		score->relapses = MIN(score->relapses + 1, MOST_RELAPSES);
	}
	return score->is_deep;
}

void depth_score_presume_deep(struct depth_score *score)
{
	score->points = MAX(score->points, DEEP);
}
