/* Takes a known number of page faults. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

static inline __attribute__((always_inline)) void take_faults(long count)
{
	enum { PAGE = 4096 };
	char *memory = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	if (memory == MAP_FAILED)
		abort();
	madvise(memory, count * PAGE, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		((volatile char *)memory)[i * PAGE] = 1;
	munmap(memory, count * PAGE);
}
