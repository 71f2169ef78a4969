/* The registers of AArch64 (AAPCS64, 6.1.1). */
#pragma once

#include "arch/abi.h"

/* Our number for xN, for sp as 31 and for pc as 32. DWARF and perf count in that way. */
#define AARCH64_X(n)              \
	((n) <= 16   ? (n) + 17   \
	 : (n) <= 18 ? (n)-3      \
	 : (n) <= 24 ? (n)-19     \
	 : (n) <= 28 ? (n)-17     \
	 : (n) == 29 ? ARCH_FP    \
	 : (n) == 30 ? AARCH64_LR \
	 : (n) == 31 ? ARCH_SP    \
		     : ARCH_PC)

enum {
	AARCH64_LR = 12,
	AARCH64_VG = 13, // the length of an SVE vector, in words; if not known, the likely one or 0
	AARCH64_DWARF_VG = 46,
	AARCH64_INSTRUCTION_SIZE = 4,
	AARCH64_CLONE3 = 435, // which headers before Linux 5.3 lack
};

/* x19 to x29, and the vector length */
#define AARCH64_PRESERVED_MASK (0xf7fU | 1U << AARCH64_VG)

/* x0 to x18. A caller's tables name one only if they know that the callee spares it, as the
 * assembly of C libraries does with return addresses. So a step leaves them alone. */
#define AARCH64_SCRATCH_MASK (UNWIND_ALL_REGISTERS >> 14 << 14)

/* For a set of the lengths that SVE's vectors have had: one bit for each multiple of 128 bits. */
static inline uint32_t aarch64_vector_length_bit(const struct unwind_registers *registers)
{
	uint64_t words = registers->arch == ARCH_AARCH64 ? registers->value[AARCH64_VG] : 0;
	return words ? 1U << (words / 2 & 31) : 0;
}

/* 0 unless the set has just one. */
static inline uint16_t aarch64_vector_bits(uint32_t lengths)
{
	return __builtin_popcount(lengths) == 1 ? 128 * __builtin_ctz(lengths) : 0;
}
