/* main > fn2 > fn1, with a third of the time in fn2 itself and two thirds in fn1. */
#include "spin.h"

static NOINLINE void fn1(void)
{
	SPIN(0.2);
}

static NOINLINE void fn2(void)
{
	SPIN(0.1);
	fn1();
	KEEP_FRAME();
}

int main(void)
{
	fn2();
	KEEP_FRAME();
	return 0;
}
