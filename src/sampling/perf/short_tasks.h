/* Decides when threads and processes are too short for the usual clock.
 *
 * A new task's first tick comes a whole period into its life, so what it does before that is never
 * seen. While this hides much of the program, a faster clock takes over. Its period keeps changing,
 * so that the ticks of equal tasks fall in different places. */
#pragma once

#include "sampling/perf/cpu_time.h"

/* Set the first two fields, and zero the rest. */
struct short_tasks {
	uint64_t usual_period_ns, shortest_period_ns;

	bool wants_fast_clock;

	// Private. The sums fade with time.
	double counted_ns, hidden_ns, ended, lives_ns;
	double turn; // from 0 to 1
	uint64_t judged_at;
};

/* Takes what has been counted since the last call, and resets it. */
void short_tasks_judge(struct short_tasks *tasks, struct cpu_time *time, uint64_t now);

/* The period for the tasks that are born next. */
uint64_t short_tasks_next_period(struct short_tasks *tasks);
