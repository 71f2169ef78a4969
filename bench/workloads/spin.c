/* spin DEPTH MILLIONS: a fixed amount of work below DEPTH frames of 112 bytes. */
#include <stdlib.h>

static __attribute__((noinline)) void work(long rounds)
{
	for (unsigned long state = 1; rounds--; state = state * 6364136223846793005 + 1)
		__asm__ volatile("" : "+r"(state));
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
