/* Where a rule finds the saved registers. The return address always lies just under the CFA. */
#pragma once

#include "arch/x86_64/abi.h"

struct x86_64_slots {
	uint8_t words[X86_64_PRESERVED_COUNT]; // of x86_64_preserved[i], under the CFA, or 0
};

/* Gives the register's bit, or 0 if the slot is too far. */
static inline uint16_t x86_64_slots_set(struct x86_64_slots *slots, unsigned index, uint64_t words)
{
	if (words > UINT8_MAX)
		return 0;
	slots->words[index] = words;
	return 1U << x86_64_preserved[index];
}

static inline void x86_64_slots_locate(const struct x86_64_slots *slots, uint64_t cfa,
				       uint64_t *values)
{
#pragma GCC unroll 8
	for (unsigned i = 0; i < X86_64_PRESERVED_COUNT; i++) {
		uint64_t *value = &values[x86_64_preserved[i]];
		*value = slots->words[i] ? cfa - slots->words[i] * ARCH_WORD_SIZE : *value;
	}
}
