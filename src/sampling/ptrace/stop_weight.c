#include "sampling/ptrace/stop_weight.h"

#include "base/clock.h"

enum { MOST_MAKE_UP = 3 }; // as a multiple of a sample's own weight

/* A sample stands for the time since the last look, of which only a part was spent on a CPU if
 * others wanted it too. Going by CPU time alone would charge work to the sleep that follows it. */
uint64_t stop_weight_of_sample(struct polled_thread *thread, enum stop_place place,
			       uint64_t period_ns, uint64_t now)
{
	struct thread_sampling *own = &thread->sampling;
	uint64_t gap_ns = clock_excess(now, own->running_since);
	own->sched_at_visit = thread->sched;
	// Only the kernel's count of system time tells a call that was at work from one that slept.
	uint64_t unplaced_ns = clock_excess(thread->stat.system_ns, own->system_ns);
	if (place == STOP_MAYBE_WAKING && !unplaced_ns) {
		own->waking_ns += gap_ns;
		return 0;
	}
	uint64_t cpu_ns = thread->sched.cpu_ns - own->sched_at_weighing.cpu_ns;
	uint64_t waiting_ns = thread->sched.waiting_ns - own->sched_at_weighing.waiting_ns;
	waiting_ns -= MIN(own->waking_ns, waiting_ns);
	own->sched_at_weighing = thread->sched;
	own->waking_ns = 0;
	uint64_t weight =
		(uint64_t)((double)gap_ns * (double)cpu_ns / (double)MAX(cpu_ns + waiting_ns, 1));
	// On a crowded CPU most stops land as the thread wakes, and the others make up for those.
	uint64_t owed_ns = clock_excess(thread->stat.user_ns, own->user_ns + weight);
	weight += place == STOP_IN_USER_CODE ? MIN(owed_ns, MOST_MAKE_UP * weight) : 0;
	// In all, a thread's samples never get far ahead of its clock.
	uint64_t allowed_ns = thread->sched.cpu_ns + period_ns;
	weight = MIN(weight, allowed_ns - MIN(own->accounted_ns, allowed_ns));
	weight = place == STOP_MAYBE_WAKING ? MIN(weight, unplaced_ns) : weight;
	*(place == STOP_IN_USER_CODE ? &own->user_ns : &own->system_ns) += weight;
	own->accounted_ns += weight;
	return weight;
}

uint64_t stop_weight_missed(struct polled_thread *thread, uint64_t spared_ns)
{
	struct thread_sampling *own = &thread->sampling;
	uint64_t weight = clock_excess(thread->sched.cpu_ns, own->accounted_ns + spared_ns);
	own->accounted_ns += weight;
	return weight;
}

uint64_t stop_weight_of_rest(struct polled_thread *thread, uint64_t now)
{
	struct thread_sampling *own = &thread->sampling;
	uint64_t weight =
		thread->sched.cpu_ns -
		MIN(MAX(own->accounted_ns, own->sched_at_weighing.cpu_ns), thread->sched.cpu_ns);
	own->accounted_ns += weight;
	own->sched_at_visit = own->sched_at_weighing = thread->sched;
	own->running_since = now;
	own->user_ns = MAX(own->user_ns, thread->stat.user_ns);
	own->system_ns = MAX(own->system_ns, thread->stat.system_ns);
	return weight;
}
