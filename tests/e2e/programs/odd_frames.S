/* Hand-written frames. Each function counts %rdi down, or spins until it is killed. */
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm

	.macro count_down
1:	dec %rdi
	jnz 1b
	.endm

	.text

/* As vfork does, and says so. */
function return_in_register
	.cfi_startproc
	pop %rsi
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rsi
	count_down
	push %rsi
	.cfi_adjust_cfa_offset 8
	.cfi_restore %rip
	ret
	.cfi_endproc
	.size return_in_register, . - return_in_register

/* Until its frame is set up, the frame pointer is still that of a caller. */
function late_frame
	count_down
	push %rbp
	mov %rsp, %rbp
	leave
	ret
	.size late_frame, . - late_frame

function junk_frame_pointer
	.irp register, rbp, rbx, r12, r13, r14, r15
	push %\register
	.endr
	movabs $0x4141414141414141, %rbp
	count_down
	.irp register, r15, r14, r13, r12, rbx, rbp
	pop %\register
	.endr
	ret
	.size junk_frame_pointer, . - junk_frame_pointer

/* It is a bare label, with no type and no size. */
	.globl never_returns
never_returns:
	push %rbp
	push %rbx
	sub $40, %rsp
	xor %ebp, %ebp
1:	jmp 1b

/* Nothing in its registers or near its stack pointer leads back to the caller. */
function hides_its_stack
	push %rbp
	mov %rsp, hidden(%rip)
	sub $4096, %rsp
	and $-4096, %rsp
	movq $0, (%rsp)
	xor %ebp, %ebp
	count_down
	mov hidden(%rip), %rsp
	pop %rbp
	ret
	.size hides_its_stack, . - hides_its_stack

	.lcomm hidden, 8
	.section .note.GNU-stack, "", @progbits
