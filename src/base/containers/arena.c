#include "base/containers/arena.h"

#include "base/cleanup.h"
#include "base/text/text.h"

#ifdef SONDE_SANITIZE
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
#endif

enum { FIRST_BLOCK_SIZE = 4096, LARGEST_BLOCK_SIZE = 1 << 20, ALIGNMENT = 8 };

struct arena_block {
	struct arena_block *next;
	char data[];
};

void arena_fini(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;
		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){0};
}

static char *arena_add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = malloc(sizeof(*block) + size);
	if (!block)
		return NULL;
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (!arena->pos || padded > arena->left) {
		size_t block_size = MAX(arena->next_block_size, (size_t)FIRST_BLOCK_SIZE);
		// A block of its own, so that what is left of the current one is not wasted.
		if (padded > block_size / 4)
			return arena_add_block(arena, size);
		char *data = arena_add_block(arena, block_size);
		if (!data)
			return NULL;
		ASAN_POISON_MEMORY_REGION(data, block_size);
		arena->pos = data;
		arena->left = block_size;
		arena->next_block_size = MIN(block_size * 2, (size_t)LARGEST_BLOCK_SIZE);
	}
	char *memory = arena->pos;
	arena->pos += padded;
	arena->left -= padded;
	ASAN_UNPOISON_MEMORY_REGION(memory, size);
	return memory;
}

void *arena_calloc(struct arena *arena, size_t count, size_t size)
{
	size_t total;
	void *memory =
		__builtin_mul_overflow(count, size, &total) ? NULL : arena_alloc(arena, total);
	return memory ? memset(memory, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);
	if (!copy)
		return NULL;
	copy[size] = 0;
	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	return text ? arena_strdup(arena, text) : NULL;
}
