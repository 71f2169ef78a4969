// Runs generated code, says where that is, and lives on until its input ends, as a JVM would.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	// loop: dec %rdi; jnz loop; ret
	static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, loop, sizeof(loop));
	((void (*)(long))code)(300000000);
	printf("%d %p\n", getpid(), code);
	fflush(stdout);
	return getchar() != EOF;
}
