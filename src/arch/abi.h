/* The registers and calling convention of the CPU that we are built for. Code outside arch/ uses
 * only the names that begin with ARCH_ or arch_. */
#pragma once

#include "arch/x86_64/abi.h"

struct unwind_registers {
	uint64_t value[ARCH_REGISTER_COUNT];
	uint32_t known; // bit n is set if value[n] holds; pc and sp always must
};

#define UNWIND_ALL_REGISTERS ((1u << ARCH_REGISTER_COUNT) - 1)
