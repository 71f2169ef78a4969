/* An arena that threads share, for large tables that are read at random. Once
 * it has grown it lives in huge pages, which spares page faults and TLB misses.
 * Zeroed, a pool is empty. All return NULL without memory. */
#pragma once

#include <pthread.h>

#include "base/containers/interner.h"

struct pool {
	pthread_mutex_t lock;
	VEC(void *) blocks;
	char *pos;
	size_t left, total;
	struct interner strings;
};

void pool_fini(struct pool *pool);

/* Uninitialized, and aligned to 8 bytes. */
void *pool_alloc(struct pool *pool, size_t size);

void *pool_copy(struct pool *pool, const void *data, size_t size);

/* The items of a VEC. */
#define pool_copy_vec(pool, vec) \
	pool_copy(pool, (vec)->items, (vec)->count * sizeof(__typeof__(*(vec)->items)))

/* The pool's one copy of this text, with a NUL added. */
const char *pool_intern(struct pool *pool, struct bytes text);
