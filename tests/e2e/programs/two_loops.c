/* main > outer > work, where work spends three quarters of its time on one line, and the rest in a
 * function that is inlined on another. The first argument scales the seconds. */
#include <stdlib.h>

#include "spin.h"

static inline __attribute__((always_inline)) void helper(double seconds)
{
	SPIN(seconds);
}

static NOINLINE void work(double seconds)
{
	SPIN(0.75 * seconds);	// three quarters
	helper(0.25 * seconds); // one quarter
}

static NOINLINE void outer(double seconds)
{
	work(seconds);
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	outer(argc > 1 ? strtod(argv[1], NULL) : 0.4);
	KEEP_FRAME();
	return 0;
}
