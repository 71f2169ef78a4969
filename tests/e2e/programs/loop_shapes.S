// Control flow that hides loops, or looks like them. Each `imul` is in the loop that the name says.
#define FUNCTION(name) .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
FUNCTION(with_cold_part.cold)
.Lcold:	imul %eax, %eax
	jmp .Lwarm
END(with_cold_part.cold)

FUNCTION(with_cold_part)
	xor %eax, %eax
1:	imul %eax, %eax
	test %esi, %eax
	jz .Lcold
.Lwarm:	dec %edi
	jnz 1b
	ret
END(with_cold_part)

// What follows the call would be a second way into the loop, if the call returned.
FUNCTION(with_abort)
	test %edi, %edi
	js 3f
1:	imul %eax, %eax
	test %esi, %eax
	jz 4f
2:	dec %edi
	jnz 1b
	ret
3:	call abort@PLT
4:	imul %eax, %eax
	jmp 2b
END(with_abort)

// Only the table tells that the first case belongs to the loop, and the second to the switch after.
FUNCTION(with_tables)
	lea .Lfirst(%rip), %r8
1:	cmp $0, %esi
	ja 2f
	movslq (%r8,%rsi,4), %rax
	add %r8, %rax
	jmp *%rax
.Lcase:	imul %ecx, %ecx
2:	dec %edi
	jnz 1b
	lea .Lsecond(%rip), %r9
	movslq (%r9,%rsi,4), %rax
	add %r9, %rax
	jmp *%rax
.Lafter:
	ret
END(with_tables)

FUNCTION(with_computed_goto)
	jmp *(%rdi)
	imul %eax, %eax
	jmp *8(%rdi)
	imul %ecx, %ecx
	jmp *16(%rdi)
	ret
END(with_computed_goto)

// A jump backwards that closes no cycle.
FUNCTION(without_loop)
	jmp 2f
1:	imul %eax, %eax
	ret
2:	imul %eax, %eax
	jmp 1b
END(without_loop)

FUNCTION(sse_scalar)
1:	mulsd %xmm1, %xmm0
	movapd %xmm0, %xmm2
	andpd %xmm3, %xmm2
	loop 1b
END(sse_scalar)

FUNCTION(avx_scalar)
1:	vfmadd231sd %xmm1, %xmm2, %xmm0
	vaddsd {rn-sae}, %xmm17, %xmm18, %xmm0
	loop 1b
END(avx_scalar)

FUNCTION(sse_copy)
1:	movdqu (%rsi), %xmm0
	movdqu %xmm0, (%rdi)
	loop 1b
END(sse_copy)

FUNCTION(avx_integers)
1:	vpaddd (%rsi), %ymm0, %ymm0
	loop 1b
END(avx_integers)

FUNCTION(avx512)
1:	vfmadd231pd (%rsi), %zmm1, %zmm0
	loop 1b
END(avx512)

	.globl main
FUNCTION(main)
	ret
END(main)

	.section .rodata
.Lfirst: .long .Lcase - .Lfirst
.Lsecond: .long .Lafter - .Lsecond
	.long 0
	.section .note.GNU-stack, "", @progbits
