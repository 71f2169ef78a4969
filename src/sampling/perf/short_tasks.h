/* Gives threads and processes that are too short for the usual clock a faster one.
 *
 * A new task's first tick comes a whole period into its life, so what it does before that is never
 * seen. While this hides much of the program, the threads that start such tasks get a second clock,
 * for their offspring to inherit. Its period keeps changing, so that the ticks of equal tasks fall
 * in different places. */
#pragma once

#include "sampling/perf/cpu_time.h"
#include "sampling/perf/perf_events.h"

/* Set the first three fields, and zero the rest. */
struct short_tasks {
	const struct perf_events *events;
	struct cpu_time *time;
	uint64_t shortest_period_ns;

	// Private. The sums fade with time.
	double counted_ns, hidden_ns, ended, lives_ns;
	double turn; // from 0 to 1
	uint64_t judged_at;
	VEC(int) clocks, anchors; // descriptors
};

/* Goes back to the usual clock alone. It may be used again. */
void short_tasks_stop(struct short_tasks *tasks);

/* Takes what has been counted since the last call, and starts, changes or stops the fast clock. */
MUST_USE struct error *short_tasks_judge(struct short_tasks *tasks, uint64_t now);
