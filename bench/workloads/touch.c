/* touch ROUNDS WORK: touches and frees 250 MB in each round, with WORK steps after each page. */
#include <stdlib.h>
#include <sys/mman.h>

enum { SIZE = 250000000, PAGE = 4096 };

__attribute__((always_inline)) static inline void fill(volatile char *start, long size, long work)
{
	for (long at = 0; at < size; at += PAGE) {
		start[at] = 1;
		for (long step = 0; step < work; step++)
			__asm__ volatile("nop");
	}
}

__attribute__((noinline)) static void fill_fifth(char *start, long work)
{
	fill(start, SIZE / 5, work);
}

__attribute__((noinline)) static void fill_rest(char *start, long work)
{
	fill(start + SIZE / 5, SIZE - SIZE / 5, work);
}

int main(int count, char **words)
{
	long rounds = count > 2 ? strtol(words[1], NULL, 10) : 1;
	long work = count > 2 ? strtol(words[2], NULL, 10) : 0;
	while (rounds--) {
		char *start = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);
		madvise(start, SIZE, MADV_NOHUGEPAGE);
		fill_fifth(start, work);
		fill_rest(start, work);
		munmap(start, SIZE);
	}
}
