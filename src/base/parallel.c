#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/macros.h"

struct team {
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
	struct team *team = argument;
	unsigned worker = team->next_worker++;
	for (size_t item; (item = team->next_item++) < team->count;)
		team->job(team->context, item, worker);
	return NULL;
}

void parallel_for(size_t count, parallel_job *job, void *context)
{
	struct team team = {.job = job, .context = context, .count = count};
	pthread_t threads[PARALLEL_MAX_WORKERS];
	size_t workers = count > 1 ? MIN(count, parallel_workers()) : 1, started = 0;
	while (started + 1 < workers && pthread_create(&threads[started], NULL, work, &team) == 0)
		started++;
	work(&team);
	while (started)
		pthread_join(threads[--started], NULL);
}
