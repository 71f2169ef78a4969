/* As in a codec: no sizes, no unwind tables, one exported label, and AVX-512. It is never run. */
	.text
	.globl exported
exported:
	jmp exported_test
	.p2align 4
exported_loop:
	vpaddw 64(%rdi,%rax,2), %zmm17, %zmm18{%k1}
	vpternlogd $0xc3, 0x12345(%rip), %zmm1, %zmm2
	kmovd %k1, %eax
exported_test:
	dec %esi
	jg exported_loop
	jz third
exported_last:
	ret

	.p2align 4
second:
	vpshufd $0xc3, %zmm0, %zmm1
	vpermb %zmm0, %zmm1, %zmm2
	vzeroupper
second_last:
	jmp exported

	.p2align 4
third:
	vpdpbusd 0x1000(,%rax,8), %zmm1, %zmm2
third_last:
	ret

	.section .note.GNU-stack, "", @progbits
