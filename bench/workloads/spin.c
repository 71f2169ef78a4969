/* spin DEPTH MILLIONS: spins below DEPTH frames of 112 bytes, for about 1.5 ms a million, and
 * prints its elapsed time over the time that it had the CPU. Gaps in the time-stamp counter show
 * what was taken from it, however the speed of a shared machine varies. */
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

enum { TICKS_PER_ROUND = 4, SHORTEST_GAP = 1000 };

static __attribute__((noinline)) void work(long rounds)
{
	unsigned long long began = __rdtsc(), now = began, own = 0;
	while (own < (unsigned long long)rounds * TICKS_PER_ROUND) {
		unsigned long long before = now;
		now = __rdtsc();
		own += now - before < SHORTEST_GAP ? now - before : 0;
	}
	printf("%f\n", (double)(now - began) / (double)own);
}

static __attribute__((noinline)) void descend(long depth, long rounds)
{
	volatile char padding[96];
	padding[0] = 0;
	if (depth > 1)
		descend(depth - 1, rounds);
	else
		work(rounds);
	(void)padding[0];
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	descend(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10) * 1000000);
}
