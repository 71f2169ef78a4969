/* Unwinds a thread that is not running, reading only the memory that the unwinder asks for. */
#pragma once

#include "arch/registers.h"
#include "recorder/raw_wait.h"
#include "sampling/sampler.h"

/* It must not move. */
struct live_stack {
	struct raw_event event; // a sample with its stack and system call, but no weight or state
	struct unwind_stack stack;
	char numbered_call[32];
	struct raw_wait wait; // under --wall
	char object_name[PATH_MAX];
};

/* The frames are valid until the recorder's next sample. */
MUST_USE struct error *live_stack_read(const struct sampler_host *host, uint32_t pid, uint32_t tid,
				       const struct stopped_thread *thread, struct live_stack *out);
