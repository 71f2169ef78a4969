/* Where a rule finds the return address and the saved registers.
 *
 * GCC saves them at the bottom of a frame, so a slot must reach far. In return there are only two:
 * compilers find a frame by sp or x29, and assembly that takes another register mostly takes x19.
 * A stack that needs any other once it has been saved is cut, for want of that register. */
#pragma once

#include "arch/aarch64/abi.h"

#define AARCH64_SLOT_COUNT 2

static const uint8_t aarch64_preserved[] = {
	ARCH_FP,       AARCH64_X(19), AARCH64_X(20), AARCH64_X(21), AARCH64_X(22), AARCH64_X(23),
	AARCH64_X(24), AARCH64_X(25), AARCH64_X(26), AARCH64_X(27), AARCH64_X(28), AARCH64_VG,
};

/* In words under the CFA, or 0. */
struct aarch64_slots {
	uint16_t return_words;
	union {
		uint16_t words[AARCH64_SLOT_COUNT]; // of aarch64_preserved[i]
		struct {			    // in a RULE_SCALED, which has only the first
			uint16_t frame_pointer_words;
			uint8_t cfa_vectors, slot_vectors;
		};
	};
};

/* Gives the register's bit, or 0 if the slot is too far. */
static inline uint16_t aarch64_slots_set(struct aarch64_slots *slots, unsigned index,
					 uint64_t words)
{
	if (words > UINT16_MAX)
		return 0;
	slots->words[index] = words;
	return 1U << aarch64_preserved[index];
}

static inline void aarch64_slots_locate(const struct aarch64_slots *slots, uint64_t cfa,
					uint64_t *values)
{
#pragma GCC unroll 2
	for (unsigned i = 0; i < AARCH64_SLOT_COUNT; i++) {
		uint64_t *value = &values[aarch64_preserved[i]];
		*value = slots->words[i] ? cfa - slots->words[i] * ARCH_WORD_SIZE : *value;
	}
}
