/* The registers of x86-64, by their DWARF numbers (System V ABI, figure 3.36).
 * Code outside this folder uses only the names that begin with ARCH_. */
#pragma once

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

#define ARCH_REGISTER_COUNT 17
#define ARCH_PC X86_64_RIP
#define ARCH_SP X86_64_RSP
#define ARCH_FP X86_64_RBP
