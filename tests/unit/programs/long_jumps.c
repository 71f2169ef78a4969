/* Jumps out of two frames. */
#include <setjmp.h>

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
	__asm__ volatile(".byte 0xcd, 3");
	for (int i = 0; i < 3; i++)
		catcher();
	__asm__ volatile(".byte 0xcd, 3");
	return 0;
}
