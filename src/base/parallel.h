/* Independent jobs, on the CPUs that this process may use. */
#pragma once

#include <stddef.h>

enum { PARALLEL_MAX_WORKERS = 16 };

/* The CPUs in our affinity mask, up to PARALLEL_MAX_WORKERS. */
unsigned parallel_workers(void);

/* `worker` is below parallel_workers(), and no two jobs run at once with the same one. */
typedef void parallel_job(void *context, size_t item, unsigned worker);

/* Runs job on each item below count, handed out in order, and waits for them
 * all. The caller works too, so it finishes even if no thread can be started. */
void parallel_for(size_t count, parallel_job *job, void *context);
