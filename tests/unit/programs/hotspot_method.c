/* Generated code, laid out as HotSpot's C2 does it. The straight way from the loop leads into a
 * trap, which never returns. After that comes the stub for a safepoint, which expects no frame. */
#include <string.h>
#include <sys/mman.h>

__asm__(".pushsection .rodata\n"
	"method: push %rbp; sub $0x40, %rsp; movq $0, (%rsp); mov $600, %ebp\n"
	"again: dec %ebp; jz done; jns again\n"
	"call trap\n"
	"poll: jmp safepoint\n"
	"done: add $0x40, %rsp; pop %rbp; test %rsp, %rsp; jz poll; ret\n"
	"safepoint: push %rbp; call trap; pop %rbp; ret\n"
	"trap: hlt\n"
	"method_end: .popsection");

extern const char method[], method_end[];

int main(void)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, method, method_end - method);

	__asm__ volatile(".byte 0xcd, 3");
	((void (*)(void))code)();
	__asm__ volatile(".byte 0xcd, 3");
	return 0;
}
