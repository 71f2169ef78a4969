/* Reads the stack of a thread that is blocked, without stopping or waking it. */
#pragma once

#include "os/schedstat.h"
#include "os/thread_file.h"
#include "sampling/live_stack.h"

struct sleeper {
	struct thread_file syscall_file, schedstat_file;
	struct schedstat sched; // when it was last found asleep
};

enum sleeper_state {
	SLEEPER_READ, // it did not run meanwhile
	SLEEPER_AWAKE,
	SLEEPER_REFUSED,
	SLEEPER_UNKNOWN,
};

struct sleeper sleeper_named(uint32_t pid, uint32_t tid);
void sleeper_close(struct sleeper *sleeper);

/* *out holds only if *state is SLEEPER_READ, and then as for live_stack_read. */
MUST_USE struct error *sleeper_read(const struct sampler_host *host, struct sleeper *sleeper,
				    struct live_stack *out, enum sleeper_state *state);
