#include "sampling/perf/kernel/probe_survival.h"

#include <math.h>

#include "base/text/text.h"

static const double fading = 0.99, least_rate = 0.2;

static void settle(struct probe_survival *survival, struct watched_thread *thread, bool is_lost)
{
	int kind = thread->was_blocked;
	survival->probes[kind] = fading * survival->probes[kind] + 1;
	survival->lost[kind] = fading * survival->lost[kind] + is_lost;
	thread->state = is_lost ? PROBE_LOST : PROBE_IN_PLACE;
}

void probe_survival_take(struct probe_survival *survival, const struct queued_event *queued)
{
	const struct raw_event *event = &queued->event;
	struct watched_thread *thread = &survival->threads[event->tid % SURVIVAL_SLOTS];
	if (thread->tid != event->tid)
		*thread = (struct watched_thread){.tid = event->tid};
	if (queued->role == ROLE_PROBE) {
		thread->state = PROBE_WAITING;
		thread->cpu = event->cpu;
		thread->was_blocked = event->change == RAW_SWITCH_BLOCKED;
		thread->was_prompt = event->is_our_doing;
		if (thread->switched_in_at > queued->sampled_at)
			settle(survival, thread, true);
	} else if (event->change == RAW_SWITCH_IN) {
		thread->switched_in_at = event->time;
		if (thread->state == PROBE_WAITING)
			settle(survival, thread, event->cpu != thread->cpu);
		else if (event->cpu != thread->cpu)
			thread->state = PROBE_LOST;
	}
}

/* These are too short to keep us waiting, but a preemption that was put off happens in them. */
static bool lets_scheduler_in(const char *call)
{
	return call && (text_equal(call, "clock_gettime") || text_equal(call, "getrusage") ||
			text_equal(call, "times") || text_equal(call, "sched_yield"));
}

uint64_t probe_survival_weigh(const struct probe_survival *survival, const struct raw_event *hit)
{
	const struct watched_thread *thread = &survival->threads[hit->tid % SURVIVAL_SLOTS];
	if (thread->tid != hit->tid || thread->state != PROBE_IN_PLACE ||
	    (!thread->was_prompt && lets_scheduler_in(hit->sample.syscall)))
		return 0;
	double rate =
		1 - survival->lost[thread->was_blocked] / survival->probes[thread->was_blocked];
	return (uint64_t)((double)hit->sample.weight / fmax(rate, least_rate));
}
