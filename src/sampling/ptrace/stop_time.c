#include "sampling/ptrace/stop_time.h"

#include "base/clock.h"

static struct error *send_time(const struct stop_sampler *sampler,
			       const struct polled_thread *thread, enum profile_state state,
			       uint64_t weight)
{
	const struct sampler_host *host = sampler->host;
	struct raw_event event = raw_time(thread->pid, thread->tid, clock_now(), state, weight);
	bool is_wanted = profile_state_is_wait(state) ? stop_sampler_is_alone(sampler)
						      : host->events->wants_all_time;
	return weight && is_wanted && !thread->sampling.has_exited && !sampler->is_paused &&
			       recorder_has_thread(host->recorder, thread->tid)
		       ? host->sink.take(host->sink.context, &event)
		       : NULL;
}

struct error *stop_time_send_runnable(const struct stop_sampler *sampler,
				      struct polled_thread *thread, uint64_t least_ns)
{
	uint64_t waiting_ns = thread->sched.waiting_ns, sent_ns = thread->sampling.runnable_ns;
	if (waiting_ns < sent_ns + least_ns)
		return NULL;
	thread->sampling.runnable_ns = waiting_ns;
	return send_time(sampler, thread, PROFILE_STATE_RUNNABLE, waiting_ns - sent_ns);
}

struct error *stop_time_send_missed(const struct stop_sampler *sampler,
				    struct polled_thread *thread, uint64_t spared_ns)
{
	uint64_t missed_ns = stop_weight_missed(thread, spared_ns);
	bool is_ours = stop_sampler_is_alone(sampler) || !thread->sampling.is_skipped;
	return send_time(sampler, thread, PROFILE_STATE_NOT_SAMPLED, is_ours ? missed_ns : 0);
}

struct error *stop_time_settle(void *sampler, struct polled_thread *thread)
{
	return stop_time_send_missed(sampler, thread, 0)
		       ?: stop_time_send_runnable(sampler, thread, 0);
}

struct error *stop_time_skip(struct stop_sampler *sampler, struct polled_thread *thread,
			     enum skip_reason reason)
{
	thread->sampling.is_skipped = true;
	uint64_t skipped_ns = stop_weight_of_rest(thread, clock_now());
	if (!stop_sampler_is_alone(sampler))
		return NULL;
	sampler->skipped.ns[reason] += skipped_ns;
	return send_time(sampler, thread, PROFILE_STATE_NOT_SAMPLED, skipped_ns);
}
