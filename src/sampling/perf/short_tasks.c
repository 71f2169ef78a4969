#include "sampling/perf/short_tasks.h"

#include <math.h>

#include "base/clock.h"

enum { LEAST_TASKS = 10, TICKS_IN_A_LIFE = 3 };

// Shares of the CPU time.
static const double begins_above = 0.05, ends_below = 0.025;
static const double memory_ns = 100 * NS_PER_MS, golden_ratio = 0.6180339887;

void short_tasks_judge(struct short_tasks *tasks, struct cpu_time *time, uint64_t now)
{
	double kept = exp(-(double)(now - tasks->judged_at) / memory_ns);
	tasks->judged_at = now;
	tasks->counted_ns = kept * tasks->counted_ns + (double)time->counted_ns;
	tasks->hidden_ns = kept * tasks->hidden_ns + (double)time->ended.first_periods_ns / 2;
	tasks->ended = kept * tasks->ended + (double)time->ended.count;
	tasks->lives_ns = kept * tasks->lives_ns + (double)time->ended.cpu_ns;
	time->counted_ns = 0;
	time->ended = (struct ended_threads){0};
	bool is_on = tasks->wants_fast_clock;
	tasks->wants_fast_clock =
		tasks->ended > (is_on ? 1 : LEAST_TASKS) &&
		tasks->hidden_ns > (is_on ? ends_below : begins_above) * tasks->counted_ns;
}

uint64_t short_tasks_next_period(struct short_tasks *tasks)
{
	double middle_ns = fmin(tasks->lives_ns / tasks->ended / TICKS_IN_A_LIFE,
				(double)tasks->usual_period_ns / 2);
	tasks->turn = fmod(tasks->turn + golden_ratio, 1);
	return (uint64_t)(fmax(middle_ns, 2 * (double)tasks->shortest_period_ns) *
			  (0.5 + tasks->turn));
}
