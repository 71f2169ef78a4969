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

struct fallible_work {
	fallible_job *job;
	void *context;
	pthread_mutex_t lock;
	struct error *error;
	size_t failed_item;
};

static void try_job(void *context, size_t item, __attribute__((unused)) unsigned worker)
{
	struct fallible_work *shared = context;
	struct error *err = shared->job(shared->context, item);
	if (!err)
		return;
	pthread_mutex_lock(&shared->lock);
	if (item < shared->failed_item) {
		error_free(TAKE(shared->error));
		shared->failed_item = item;
	}
	error_keep_first(&shared->error, err);
	pthread_mutex_unlock(&shared->lock);
}

struct error *parallel_try(size_t count, fallible_job *job, void *context)
{
	struct fallible_work shared = {.job = job, .context = context, .failed_item = count};
	parallel_for(count, try_job, &shared);
	return shared.error;
}
