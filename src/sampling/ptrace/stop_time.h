/* A polled thread's time for which the stop sampler has no stack. */
#pragma once

#include "sampling/ptrace/stop_sampler_state.h"

/* Its waits for a CPU, once they have added up to `least_ns`. */
MUST_USE struct error *stop_time_send_runnable(const struct stop_sampler *sampler,
					       struct polled_thread *thread, uint64_t least_ns);

/* What its samples lag behind its clock, beyond `spared_ns`. */
MUST_USE struct error *stop_time_send_missed(const struct stop_sampler *sampler,
					     struct polled_thread *thread, uint64_t spared_ns);

/* All that is left of both. */
MUST_USE struct error *stop_time_settle(void *sampler, struct polled_thread *thread);

/* Its time since the last visit, when it may not be stopped. */
MUST_USE struct error *stop_time_skip(struct stop_sampler *sampler, struct polled_thread *thread,
				      enum skip_reason reason);
