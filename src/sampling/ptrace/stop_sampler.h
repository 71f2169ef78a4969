/* The `stop` sampler, which is the default where perf_event is denied: on the ticks of a timer of
 * our own, each running thread is stopped by the tracer's process, read and let go.
 *
 * A thread is not stopped when that could disturb the program, and its time is then left to
 * perf_event or accounted for. A stop inside a system call is system time, and no function's self
 * time. */
#pragma once

#include "sampling/sampler.h"

/* Call it before any thread starts. */
MUST_USE struct error *stop_sampler_new(const struct sampler_host *host, struct sampler **out);
