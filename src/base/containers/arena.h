/* Memory for things that die together. Zeroed, an arena is empty. Allocations
 * never move. One thread at a time. All return NULL without memory. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

struct arena {
	struct arena_block *blocks;
	char *pos;
	size_t left, next_block_size;
};

void arena_fini(struct arena *arena);

/* Uninitialized, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);

/* Zeroed; NULL also if count * size overflows. */
void *arena_calloc(struct arena *arena, size_t count, size_t size);

/* A copy of size bytes, followed by a NUL. */
void *arena_copy(struct arena *arena, const void *data, size_t size);

char *arena_strdup(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *arena_format(struct arena *arena, const char *format, ...);
