/* Is linked to 40 slow libraries, each of which needs another. */
#include <stdio.h>

#include "spin.h"

NOINLINE static void simulate(void)
{
	SPIN(0.1);
}

int main(void)
{
	simulate();
	puts("finished");
	return 0;
}
