/* Independent jobs, on the CPUs that this process may use. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { PARALLEL_MAX_WORKERS = 16 };

/* The CPUs in our affinity mask, up to PARALLEL_MAX_WORKERS. */
unsigned parallel_workers(void);

/* `worker` is below parallel_workers(), and no two jobs run at once with the same one. */
typedef void parallel_job(void *context, size_t item, unsigned worker);

/* Runs job on each item below count, handed out in order, and waits for them
 * all. The caller works too, so it finishes even if no thread can be started. */
void parallel_for(size_t count, parallel_job *job, void *context);

/* The same for jobs that can fail. All are run, and the error of the earliest item is given. */
typedef struct error *fallible_job(void *context, size_t item);
MUST_USE struct error *parallel_try(size_t count, fallible_job *job, void *context);
