/* Unwinds a thread that is not running, reading only the memory that the unwinder asks for. */
#pragma once

#include "arch/registers.h"
#include "recorder/recorder.h"
#include "sampling/map_tracker.h"

struct live_stack {
	struct profile_sample sample; // lacks its weight
	bool is_forbidden;	      // the process has made its memory private
	uint64_t extent;	      // how far from the stack pointer it was read
};

/* `maps` is NULL where the kernel reports mappings. The sample names the system call
 * that the thread is in, if any. */
MUST_USE struct error *live_stack_read(struct recorder *recorder, struct map_tracker *maps,
				       uint32_t pid, uint32_t tid,
				       const struct stopped_thread *thread, struct live_stack *out);
