/* The thread that is the tracer.
 *
 * PTRACE_DETACH needs a stopped tracee, and stopping a blocked thread would
 * interrupt its system call. But when a tracer exits, the kernel lets go of its
 * tracees without waking them. So tracing is done on a thread that ends
 * whenever that is wanted, and a new one takes over. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Runs `work` on a new thread, and gives its result once its tracees are free. */
MUST_USE struct error *tracer_thread_run(struct error *(*work)(void *context), void *context);

/* On that thread: becomes a thread's tracer without stopping it. */
bool tracer_thread_seize(uint32_t pid, uint32_t tid);
