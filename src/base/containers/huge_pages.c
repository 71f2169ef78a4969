#include "base/containers/huge_pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

enum { LEAST_LARGE = 4 << 20 };
enum { POPULATE_WRITE = 23 }; // older headers lack MADV_POPULATE_WRITE, and older kernels ignore it

static void advise(void *block, size_t size, int advice)
{
	// All its pages: advice on a part would split the mapping, which realloc could then not
	// move.
	size_t before = (uintptr_t)block % getpagesize();
	madvise((char *)block - before, before + size, advice);
}

void pages_populate(void *block, size_t size)
{
	advise(block, size, POPULATE_WRITE);
}

void huge_pages_advise(void *block, size_t size)
{
	if (size >= LEAST_LARGE)
		advise(block, size, MADV_HUGEPAGE);
}

void *huge_pages_calloc(size_t count, size_t size)
{
	void *block = calloc(count + 1, size);
	if (block)
		huge_pages_advise(block, (count + 1) * size);
	return block;
}

void *huge_pages_malloc(size_t size)
{
	if (size < HUGE_PAGE_SIZE / 2 || size > SIZE_MAX / 2)
		return malloc(size ?: 1);
	size_t rounded = roundup(size, HUGE_PAGE_SIZE);
	void *block = aligned_alloc(HUGE_PAGE_SIZE, rounded);
	if (block)
		madvise(block, rounded, MADV_HUGEPAGE);
	return block;
}
