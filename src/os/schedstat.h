/* The scheduler's figures for one thread: /proc/PID/task/TID/schedstat.
 * While the thread is on a CPU, its time there lags by up to a kernel tick. */
#pragma once

#include "os/thread_file.h"

struct schedstat {
	uint64_t cpu_ns;
	uint64_t waiting_ns; // runnable, but not on a CPU
	uint64_t runs;
};

/* False if the thread is gone. */
bool schedstat_read(struct thread_file *file, struct schedstat *out);

static inline bool schedstat_has_run(const struct schedstat *before, const struct schedstat *after)
{
	return before->runs != after->runs || before->cpu_ns != after->cpu_ns;
}
