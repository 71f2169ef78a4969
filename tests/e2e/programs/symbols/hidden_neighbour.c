/* A library whose hot static function lies right after a tiny exported one and a label. */
#include "spin.h"

void tiny(void);
void work(void);

void tiny(void)
{
}

__asm__(".text\n.globl unsized\nunsized: ret\n");

static NOINLINE void hidden(void)
{
	SPIN(0.1);
	SPIN(0.1);
}

void work(void)
{
	hidden();
	KEEP_FRAME();
}
