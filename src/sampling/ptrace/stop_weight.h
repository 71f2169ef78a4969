/* How much of a thread's time a stop stands for. */
#pragma once

#include "sampling/ptrace/task_poller.h"

enum stop_place {
	STOP_IN_USER_CODE,
	STOP_IN_KERNEL,
	STOP_MAYBE_WAKING, // in a call, and it needed a CPU first: it may have used no time there
};

/* For a thread whose `sched` was read as it stood still. */
uint64_t stop_weight_of_sample(struct polled_thread *thread, enum stop_place place,
			       uint64_t period_ns, uint64_t now);

/* Its CPU time that nothing stands for, less a part that is spared for the samples to come. */
uint64_t stop_weight_missed(struct polled_thread *thread, uint64_t spared_ns);

/* Its CPU time since it was last weighed. The next sample's begins now. */
uint64_t stop_weight_of_rest(struct polled_thread *thread, uint64_t now);
