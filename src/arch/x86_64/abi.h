/* The registers of x86-64, by their DWARF numbers (System V ABI, figure 3.36). */
#pragma once

#include "arch/abi.h"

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

_Static_assert((int)X86_64_RBP == ARCH_FP && (int)X86_64_RSP == ARCH_SP &&
		       (int)X86_64_RIP == ARCH_PC,
	       "the shared numbers are DWARF's here");

#define X86_64_REGISTER_COUNT 17

/* The registers that a function must hand back unchanged, the frame pointer first. */
#define X86_64_PRESERVED_COUNT 6
static const uint8_t x86_64_preserved[X86_64_PRESERVED_COUNT] = {
	X86_64_RBP, X86_64_RBX, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
};
#define X86_64_PRESERVED_MASK (1U << X86_64_RBP | 1U << X86_64_RBX | 0xfU << X86_64_R12)
