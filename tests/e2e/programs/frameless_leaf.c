/* main > middle > leaf. With -momit-leaf-frame-pointer, a walk from leaf steps over middle. */
#include "spin.h"

static NOINLINE void leaf(void)
{
	for (int round = 0; round < 2000000; round++)
		__asm__ volatile("");
}

static NOINLINE void middle(void)
{
	SPIN(0.05);
	for (double until = thread_seconds() + 0.1; thread_seconds() < until;)
		leaf();
}

int main(void)
{
	middle();
	KEEP_FRAME();
	return 0;
}
