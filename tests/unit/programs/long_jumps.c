/* Jumps out of two frames. */
#include <setjmp.h>

#include "trap.h"

static jmp_buf target;
static volatile int work;

__attribute__((noinline)) static void jumper(void)
{
	for (work = 0; work < 100;)
		work++;
	longjmp(target, 1);
}

__attribute__((noinline)) static void via(void)
{
	jumper();
}

__attribute__((noinline)) static void catcher(void)
{
	if (!setjmp(target))
		via();
}

int main(void)
{
	TRAP();
	for (int i = 0; i < 3; i++)
		catcher();
	TRAP();
	return 0;
}
