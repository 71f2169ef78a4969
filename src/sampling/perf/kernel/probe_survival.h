/* Makes up for the probes that their threads get away from.
 *
 * A probe watches one CPU, and only from the moment at which it is set. A thread that runs
 * elsewhere first leaves its call unseen. How often that happens depends on whether the thread was
 * preempted or asleep, so the hits of each kind are scaled by that kind's own rate. */
#pragma once

#include "sampling/perf/event_queue.h"

enum { SURVIVAL_SLOTS = 256 };

/* Zeroed, it is ready. */
struct probe_survival {
	struct watched_thread {
		uint32_t tid, cpu;
		enum { PROBE_LOST, PROBE_WAITING, PROBE_IN_PLACE } state;
		bool was_blocked, was_prompt;
		uint64_t switched_in_at;
	} threads[SURVIVAL_SLOTS];
	double probes[2], lost[2]; // by was_blocked; the sums fade
};

/* Each switch, and each notice of a probe. */
void probe_survival_take(struct probe_survival *survival, const struct queued_event *queued);

/* The true weight of a hit that has its call's name. It is 0 if the thread had moved on. */
uint64_t probe_survival_weigh(const struct probe_survival *survival, const struct raw_event *hit);
