/* Works while the word in the variable SECRET is on its stack and in its registers. */
#include <stdint.h>

#include "modes.h"

/* Unwind tables that take the secret for a return address. */
__asm__(".globl misleads\n"
	".type misleads, @function\n"
	"misleads:\n"
	"	.cfi_startproc\n"
	"	push %rdi\n"
	"	mov $300000000, %ecx\n"
	"1:	dec %ecx\n"
	"	jnz 1b\n"
	"	pop %rdi\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size misleads, . - misleads\n");
void misleads(uint64_t secret);

static NOINLINE void holds(const char *secret)
{
	char copies[64][32];
	for (int i = 0; i < 64; i++)
		snprintf(copies[i], sizeof(copies[i]), "%s", secret);
	__asm__ volatile("" : : "r"(copies) : "memory");
	SPIN(0.1);
	EXPECT(nanosleep(&(struct timespec){0, 50000000}, NULL) == 0);
	KEEP_FRAME();
}

int main(void)
{
	const char *secret = getenv("SECRET");
	EXPECT(secret);
	uint64_t as_address = 0;
	memcpy(&as_address, secret, 5);
	holds(secret);
	misleads(as_address);
	return 0;
}
