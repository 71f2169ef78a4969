/* The registers of x86-64, by their DWARF numbers (System V ABI, figure 3.36). */
#pragma once

#include <elf.h>
#include <stdint.h>

enum x86_64_register {
	X86_64_RAX,
	X86_64_RDX,
	X86_64_RCX,
	X86_64_RBX,
	X86_64_RSI,
	X86_64_RDI,
	X86_64_RBP,
	X86_64_RSP,
	X86_64_R8,
	X86_64_R9,
	X86_64_R10,
	X86_64_R11,
	X86_64_R12,
	X86_64_R13,
	X86_64_R14,
	X86_64_R15,
	X86_64_RIP,
};

#define ARCH_NAME "x86_64" // as uname has it
#define ARCH_TITLE "x86-64"
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_REGISTER_COUNT 17
#define ARCH_PC X86_64_RIP
#define ARCH_SP X86_64_RSP
#define ARCH_FP X86_64_RBP
#define ARCH_SYSCALL_RESULT X86_64_RAX
#define ARCH_SYSCALL_SIZE 2 // of the instruction
#define ARCH_WORD_SIZE 8
#define ARCH_STACK_ALIGNMENT 16 // at a call
#define ARCH_ADDRESS_BITS 57	// of user space, with five levels of page tables

/* The registers that a function must hand back unchanged, the frame pointer first. */
#define ARCH_PRESERVED_COUNT 6
static const uint8_t arch_preserved[ARCH_PRESERVED_COUNT] = {
	X86_64_RBP, X86_64_RBX, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
};
#define ARCH_PRESERVED_MASK (1U << X86_64_RBP | 1U << X86_64_RBX | 0xfU << X86_64_R12)

/* The registers that carry an exception to its handler. Only a function that delivers one
 * saves them. */
#define ARCH_EXCEPTION_REGISTER_1 X86_64_RAX
#define ARCH_EXCEPTION_REGISTER_2 X86_64_RDX

/* Where the kernel saves each register for a signal handler, in words from the
 * stack pointer that the handler returns with (ucontext_t). */
static const uint8_t arch_signal_slots[ARCH_REGISTER_COUNT] = {
	[X86_64_R8] = 5,   [X86_64_R9] = 6,   [X86_64_R10] = 7,	 [X86_64_R11] = 8,
	[X86_64_R12] = 9,  [X86_64_R13] = 10, [X86_64_R14] = 11, [X86_64_R15] = 12,
	[X86_64_RDI] = 13, [X86_64_RSI] = 14, [X86_64_RBP] = 15, [X86_64_RBX] = 16,
	[X86_64_RDX] = 17, [X86_64_RAX] = 18, [X86_64_RCX] = 19, [X86_64_RSP] = 20,
	[X86_64_RIP] = 21,
};
