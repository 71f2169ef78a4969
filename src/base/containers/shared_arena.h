/* An arena that threads share, for large tables that are read at random. Once
 * it has grown it lives in huge pages, which spares page faults and TLB misses.
 * Zeroed, it is empty. All return NULL without memory. */
#pragma once

#include <pthread.h>

#include "base/containers/interner.h"

struct shared_arena {
	pthread_mutex_t lock;
	VEC(void *) blocks;
	char *pos;
	size_t left, total;
	struct interner strings;
};

void shared_arena_fini(struct shared_arena *shared);

/* Uninitialized, and aligned to 8 bytes. */
void *shared_arena_alloc(struct shared_arena *shared, size_t size);

void *shared_arena_copy(struct shared_arena *shared, const void *data, size_t size);

/* The items of a VEC. */
#define shared_arena_copy_vec(shared, vec) \
	shared_arena_copy(shared, (vec)->items, (vec)->count * sizeof(__typeof__(*(vec)->items)))

/* The arena's one copy of this text, with a NUL added. */
const char *shared_arena_intern(struct shared_arena *shared, struct bytes text);
