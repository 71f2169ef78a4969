/* The ways in which codecs' assembly, which has no tables, realigns its stack. */
void keeps_in_memory(void);

__asm__(".text\n"
	"leaf:\n"
	"	xor %eax, %eax\n"
	"	ret\n"
	"keeps_in_register:\n" // one that only its own helper spares
	"	mov %rsp, %rcx\n"
	"	and $-64, %rsp\n"
	"	sub $48, %rsp\n"
	"	call leaf\n"
	"	call leaf\n"
	"	mov %rcx, %rsp\n"
	"	ret\n"
	"keeps_in_memory:\n"
	"	push %rbx\n"
	"	push %rbp\n"
	"	mov %rsp, %rax\n"
	"	and $-32, %rsp\n"
	"	sub $96, %rsp\n"
	"	mov %rax, 88(%rsp)\n"
	"	mov $3, %ebp\n"
	"1:	call keeps_in_register\n"
	"	dec %ebp\n"
	"	jnz 1b\n"
	"	mov 88(%rsp), %rsp\n"
	"	pop %rbp\n"
	"	pop %rbx\n"
	"	ret\n");

int main(void)
{
	__asm__ volatile(".byte 0xcd, 3");
	for (int i = 0; i < 50; i++)
		keeps_in_memory();
	__asm__ volatile(".byte 0xcd, 3");
	return 0;
}
