#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/macros.h"

struct shared_work {
	parallel_job *job;
	void *context;
	size_t count;
	atomic_size_t next_item;
	atomic_uint next_worker;
};

unsigned parallel_workers(void)
{
	cpu_set_t cpus;
	// It fails only where there are more CPUs than the set can hold.
	if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
		return PARALLEL_MAX_WORKERS;
	return MIN(CPU_COUNT(&cpus), PARALLEL_MAX_WORKERS);
}

static void *work(void *argument)
{
	struct shared_work *shared = argument;
	unsigned worker = shared->next_worker++;
	for (size_t item; (item = shared->next_item++) < shared->count;)
		shared->job(shared->context, item, worker);
	return NULL;
}

void parallel_for(size_t count, parallel_job *job, void *context)
{
	struct shared_work shared = {.job = job, .context = context, .count = count};
	pthread_t threads[PARALLEL_MAX_WORKERS];
	size_t workers = count > 1 ? MIN(count, parallel_workers()) : 1, started = 0;
	while (started + 1 < workers && pthread_create(&threads[started], NULL, work, &shared) == 0)
		started++;
	work(&shared);
	while (started)
		pthread_join(threads[--started], NULL);
}
