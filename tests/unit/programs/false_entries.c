/* Functions on the main stack that seem to have no return address. */
#include <stdint.h>

#define SEPARATE __attribute__((noinline))

/* The first has tables that miss its push. The second stands in for a return address, as a
 * tracer's does, and knows where the true one is. */
__asm__(".pushsection .text\n"
	"wrong_tables: .cfi_startproc\n"
	"sub $4096, %rsp; movq $0, (%rsp); mov $100, %ecx\n"
	"1: loop 1b\n"
	"movq $0, (%rsp); lea 4096(%rsp), %rsp; ret; .cfi_endproc\n"
	"tracer: .cfi_startproc\n"
	"push hidden(%rip); ret; .cfi_endproc\n"
	".popsection");

void wrong_tables(void);
void tracer(void);

uintptr_t hidden;
static volatile int progress;

SEPARATE static void work(void)
{
	for (progress = 0; progress < 100;)
		progress++;
}

#define REPLACE_RETURN_ADDRESS(word)                                                    \
	do {                                                                            \
		volatile uintptr_t *slot = (uintptr_t *)__builtin_frame_address(0) + 1; \
		hidden = *slot;                                                         \
		*slot = (word);                                                         \
		work();                                                                 \
		*slot = hidden;                                                         \
	} while (0)

SEPARATE static void called_by_name(uintptr_t word)
{
	REPLACE_RETURN_ADDRESS(word);
}

SEPARATE static void called_by_pointer(uintptr_t word)
{
	REPLACE_RETURN_ADDRESS(word);
}

/* No return address lies near the callee's. */
SEPARATE static void with_large_frame(void)
{
	volatile unsigned char zeros[1024] = {0};

	called_by_name(zeros[0]);
	progress = zeros[1];
}

int main(void)
{
	void (*volatile replace)(uintptr_t) = called_by_pointer;
	void (*volatile assembly)(void) = wrong_tables;

	__asm__ volatile(".byte 0xcd, 3");
	with_large_frame();
	replace(0);
	replace(0x4141414141414141);
	replace((uintptr_t)tracer);
	replace((uintptr_t)&hidden);
	assembly();
	__asm__ volatile(".byte 0xcd, 3");
	return 0;
}
