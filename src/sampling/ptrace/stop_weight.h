/* How much of a thread's time a stop stands for. */
#pragma once

#include "sampling/ptrace/task_poller.h"

/* For a thread whose `sched` was read as it stood still. One that `was_waking` has used no time
 * where it was stopped, and weighs nothing. */
uint64_t stop_weight_of_sample(struct polled_thread *thread, bool was_waking, uint64_t period_ns,
			       uint64_t now);

/* Its CPU time since it was last weighed. The next sample's begins now. */
uint64_t stop_weight_of_rest(struct polled_thread *thread, uint64_t now);
