/* A library for cases.py. */
#include "spin.h"

void call_back(void (*function)(void));
void lose_callers(void);

static NOINLINE void native_work(void)
{
	SPIN(0.01);
}

void call_back(void (*function)(void))
{
	for (int round = 0; round < 20; round++) {
		native_work();
		function();
	}
}

/* Its tables say that its caller's frame hangs on a register, which holds 0. */
__asm__(".globl lose_callers\n"
	".type lose_callers, @function\n"
	"lose_callers:\n"
	".cfi_startproc\n"
	".cfi_def_cfa rax, 8\n"
	"xor %eax, %eax\n"
	"mov $1000000000, %ecx\n"
	"1: dec %ecx\n"
	"jnz 1b\n"
	"ret\n"
	".cfi_endproc\n"
	".size lose_callers, . - lose_callers\n");
