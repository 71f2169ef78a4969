/* An exported function that only jumps to a static one, as in the vDSO of many kernels. */
	.text
	.type body, @function
body:
	.cfi_startproc
	nop
	ret
	.cfi_endproc
	.size body, . - body

	.globl clock_gettime
	.type clock_gettime, @function
clock_gettime:
	.cfi_startproc
	{disp32} jmp body
	.cfi_endproc
	.size clock_gettime, . - clock_gettime

	.section .note.GNU-stack, "", @progbits
