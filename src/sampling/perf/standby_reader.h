/* Empties the rings whose readers a crowd of busy threads is keeping from the CPU.
 *
 * The scheduler shares a CPU among threads, so beside 250 busy ones a reader can wait for most of a
 * second. But with autogroups, which most distributions have, it first shares the CPU among
 * sessions. So this one is a process with a session of its own, which works in our memory like a
 * thread. */
#pragma once

#include "sampling/perf/cpu_reader.h"

/* Zeroed, it has not been started. */
struct standby_reader {
	struct cpu_reader *first;
	int interval_ms;
	pthread_t parent;
	bool was_tried, is_started;
};

/* It looks at `first` and all that follow it. Failing to start is no error. */
void standby_reader_start(struct standby_reader *standby, struct cpu_reader *first,
			  int interval_ms);

/* Once the readers' stop_fd has been closed. */
void standby_reader_join(struct standby_reader *standby);
