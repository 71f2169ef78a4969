/* The backend for where perf_event works: `copy`, `preempt`, and `auto`, which is `copy` until
 * stacks turn out deep. It never attaches to the program, and sends it no signal. */
#pragma once

#include "sampling/sampler.h"

/* Follows the launched program, if there is one. */
MUST_USE struct error *perf_sampler_new(const struct sampler_host *host, struct sampler **out);
