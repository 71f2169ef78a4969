/* What the files of the stop sampler share. */
#pragma once

#include "os/ticker.h"
#include "sampling/ptrace/leak_checkers.h"
#include "sampling/ptrace/skipped_time.h"
#include "sampling/ptrace/stop_weight.h"
#include "sampling/sampler.h"

struct stop_sampler {
	struct sampler base;
	const struct sampler_host *host;
	pid_t tracer_pid;
	int tracer_fd;
	struct task_poller poller;
	struct ticker ticker, glances;
	struct leak_checkers leak_checkers;
	unsigned percent, running_count, cpu_count;
	uint64_t user_ns, system_ns; // as sampled
	uint64_t paused_ns;	     // CPU time that the poller counted while paused
	struct skipped_time skipped;
	bool is_paused;
};

/* Where there is perf_event, that follows the tasks, counts their time, and samples those that we
 * skip. */
static inline bool stop_sampler_is_alone(const struct stop_sampler *sampler)
{
	return sampler->host->maps;
}
