#include "cli/batch.h"

#include <pthread.h>

#include "base/file.h"
#include "base/parallel.h"

/* Few enough that their text is still in the cache when it is written. */
enum { CHUNK_ITEMS = 512 };

struct batch {
	batch_job *job;
	void *context;
	size_t count;
	pthread_mutex_t lock;
	pthread_cond_t turn_passed;
	size_t turn; // the chunk to be written next
	struct error *failure;
	struct buffer texts[PARALLEL_MAX_WORKERS];
};

static void run_chunk(void *context, size_t chunk, unsigned worker)
{
	struct batch *batch = context;
	// A copy, since neighbours in the array would share a cache line.
	struct buffer text = batch->texts[worker];
	text.size = 0;
	size_t first = chunk * CHUNK_ITEMS;
	batch->job(batch->context, first, MIN(first + CHUNK_ITEMS, batch->count), &text);
	batch->texts[worker] = text;

	pthread_mutex_lock(&batch->lock);
	while (batch->turn != chunk)
		pthread_cond_wait(&batch->turn_passed, &batch->lock);
	if (!batch->failure)
		batch->failure = text.failed ? error_no_memory()
					     : file_write_all(STDOUT_FILENO, "standard output",
							      buffer_bytes(&text));
	batch->turn++;
	pthread_mutex_unlock(&batch->lock);
	pthread_cond_broadcast(&batch->turn_passed);
}

struct error *batch_write(size_t count, batch_job *job, void *context)
{
	struct batch batch = {job, context, count, PTHREAD_MUTEX_INITIALIZER,
			      PTHREAD_COND_INITIALIZER};
	parallel_for(howmany(count, CHUNK_ITEMS), run_chunk, &batch);
	for (size_t i = 0; i < COUNT_OF(batch.texts); i++)
		buffer_fini(&batch.texts[i]);
	return batch.failure;
}
