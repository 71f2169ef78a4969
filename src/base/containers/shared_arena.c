#include "base/containers/shared_arena.h"

#include "base/containers/huge_pages.h"

void pool_fini(struct pool *pool)
{
	vec_each(block, &pool->blocks)
		free(*block);
	vec_fini(&pool->blocks);
	interner_fini(&pool->strings);
}

static size_t next_block_size(const struct pool *pool, size_t wanted)
{
#ifdef SONDE_SANITIZE
	(void)pool;
	return wanted; // so that AddressSanitizer sees every overrun
#else
	if (pool->total + wanted < HUGE_PAGE_SIZE / 2)
		return MAX(wanted, MAX(pool->total, (size_t)16 << 10));
	return roundup(MAX(wanted, pool->total / 4), HUGE_PAGE_SIZE);
#endif
}

static bool add_block(struct pool *pool, size_t wanted)
{
	size_t size = next_block_size(pool, wanted);
	char *block = large_malloc(size);
	if (!block || !vec_push(&pool->blocks, block)) {
		free(block);
		return false;
	}
	pool->pos = block;
	pool->left = size;
	pool->total += size;
	return true;
}

void *pool_alloc(struct pool *pool, size_t size)
{
	void *data = NULL;
	size = roundup(MAX(size, 1), 8);
	pthread_mutex_lock(&pool->lock);
	if (size <= pool->left || add_block(pool, size)) {
		data = pool->pos;
		pool->pos += size;
		pool->left -= size;
	}
	pthread_mutex_unlock(&pool->lock);
	return data;
}

void *pool_copy(struct pool *pool, const void *data, size_t size)
{
	void *copy = pool_alloc(pool, size);
	if (copy && size)
		memcpy(copy, data, size);
	return copy;
}

const char *pool_intern(struct pool *pool, struct bytes text)
{
	pthread_mutex_lock(&pool->lock);
	uint32_t id = interner_add(&pool->strings, text.data, text.size);
	const char *copy = id == NO_INDEX ? NULL : interner_text(&pool->strings, id);
	pthread_mutex_unlock(&pool->lock);
	return copy;
}
