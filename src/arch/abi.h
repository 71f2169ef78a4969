/* A thread's registers, on any architecture that we unwind.
 *
 * Each architecture numbers its own in its abi.h, in such a way that the three below have one
 * number everywhere, and that those which outlive a call fit in a mask of 16 bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum arch_id { ARCH_X86_64, ARCH_AARCH64 };

enum { NO_REGISTER = -1, ARCH_FP = 6, ARCH_SP = 7, ARCH_PC = 16 };

#define ARCH_REGISTER_COUNT 34 // at most
#define ARCH_WORD_SIZE 8
#define ARCH_STACK_ALIGNMENT 16 // at a call
#define ARCH_ADDRESS_BITS 57	// of user space, at most

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

struct unwind_registers {
	uint64_t value[ARCH_REGISTER_COUNT];
	uint64_t known; // bit n is set if value[n] holds; pc and sp always must
	enum arch_id arch;
};

#define UNWIND_ALL_REGISTERS (REGISTER_BIT(ARCH_REGISTER_COUNT) - 1)
