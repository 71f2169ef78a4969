#include "base/containers/shared_arena.h"

#include "base/containers/huge_pages.h"

void shared_arena_fini(struct shared_arena *shared)
{
	vec_each(block, &shared->blocks)
		free(*block);
	vec_fini(&shared->blocks);
	interner_fini(&shared->strings);
}

static size_t next_block_size(const struct shared_arena *shared, size_t wanted)
{
#ifdef SONDE_SANITIZE
	(void)shared;
	return wanted; // so that AddressSanitizer sees every overrun
#else
	if (shared->total + wanted < HUGE_PAGE_SIZE / 2)
		return MAX(wanted, MAX(shared->total, (size_t)16 << 10));
	return roundup(MAX(wanted, shared->total / 4), HUGE_PAGE_SIZE);
#endif
}

static bool add_block(struct shared_arena *shared, size_t wanted)
{
	size_t size = next_block_size(shared, wanted);
	char *block = huge_pages_malloc(size);
	if (!block || !vec_push(&shared->blocks, block)) {
		free(block);
		return false;
	}
	shared->pos = block;
	shared->left = size;
	shared->total += size;
	return true;
}

void *shared_arena_alloc(struct shared_arena *shared, size_t size)
{
	void *data = NULL;
	size = roundup(MAX(size, 1), 8);
	pthread_mutex_lock(&shared->lock);
	if (size <= shared->left || add_block(shared, size)) {
		data = shared->pos;
		shared->pos += size;
		shared->left -= size;
	}
	pthread_mutex_unlock(&shared->lock);
	return data;
}

void *shared_arena_copy(struct shared_arena *shared, const void *data, size_t size)
{
	void *copy = shared_arena_alloc(shared, size);
	if (copy && size)
		memcpy(copy, data, size);
	return copy;
}

const char *shared_arena_intern(struct shared_arena *shared, struct bytes text)
{
	pthread_mutex_lock(&shared->lock);
	uint32_t id = interner_add(&shared->strings, text.data, text.size);
	const char *copy = id == NO_INDEX ? NULL : interner_text(&shared->strings, id);
	pthread_mutex_unlock(&shared->lock);
	return copy;
}
