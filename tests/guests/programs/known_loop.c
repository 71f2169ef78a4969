/* known_loop MILLIONS: runs so many million rounds of a loop of four instructions. */
#include <stdlib.h>

#include "spin.h"

NOINLINE static void loops(long rounds)
{
	__asm__ volatile("1: nop; nop; subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
}

int main(int argc, char **argv)
{
	loops(argc > 1 ? atol(argv[1]) * 1000000 : 1);
	return 0;
}
