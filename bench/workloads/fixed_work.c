/* The same arithmetic on every run, in three functions. The arguments are the millions of steps of
 * the first, and of each of the others. */
#include <stdint.h>
#include <stdlib.h>

#define STEPS(name, factor)                                                    \
	static __attribute__((noinline)) uint64_t name(uint64_t x, long steps) \
	{                                                                      \
		for (long i = 0; i < steps; i++)                               \
			x = x * (factor) + (x >> 7);                           \
		return x;                                                      \
	}

STEPS(changed, 6364136223846793005)
STEPS(steady, 2862933555777941757)
STEPS(also_steady, 3202034522624059733)

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	long first = strtol(argv[1], NULL, 10) * 10000, others = strtol(argv[2], NULL, 10) * 10000;
	volatile uint64_t x = 1;
	for (int round = 0; round < 100; round++)
		x = also_steady(steady(changed(x, first), others), others);
	return EXIT_SUCCESS;
}
