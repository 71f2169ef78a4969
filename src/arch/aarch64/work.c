/* Sorts instructions into scalar, NEON and SVE work, by their groups (Arm ARM, C4.1). */
#include "arch/aarch64/parts.h"

static bool is_in_frame(unsigned base)
{
	return base == CODE_SP || base == CODE_FP;
}

static struct work work_of_access(const struct access *access)
{
	bool is_on_data = access->base != NO_REGISTER && !is_in_frame(access->base);

	if (!is_on_data)
		return (struct work){.kind = WORK_COPY};
	if (!access->is_vector)
		return (struct work){.kind = WORK_OTHER, .is_on_data = true};
	if (access->size < 16)
		return (struct work){.kind = WORK_SCALAR_MOVE, .is_on_data = true};
	return (struct work){.kind = WORK_VECTOR_MOVE, .vector_bits = 128, .is_on_data = true};
}

static struct work work_of_sve(uint32_t word)
{
	bool is_access = word >> 31;
	// Predicates, counts of elements and sums with the vector length only steer a loop.
	bool steers = word_is(word, 0xff000000, 0x25000000) ||
		      word_is(word, 0xff20c000, 0x0420c000) ||
		      word_is(word, 0xff20f000, 0x04205000);

	if (steers || (is_access && is_in_frame(word_rn(word))))
		return (struct work){.kind = steers ? WORK_OTHER : WORK_COPY};
	return (struct work){.kind = is_access ? WORK_VECTOR_MOVE : WORK_VECTOR,
			     .vector_bits = SCALABLE_VECTOR,
			     .is_on_data = is_access};
}

static struct work work_of_neon(uint32_t word)
{
	// Scalar code too copies, clears and masks whole registers, and sets single lanes.
	bool is_either = word_is(word, 0x9f20fc00, 0x0e201c00) ||
			 word_is(word, 0x9ff80400, 0x0f000400) ||
			 word_is(word, 0x9fe08400, 0x0e000400);
	return (struct work){.kind = is_either ? WORK_EITHER : WORK_VECTOR,
			     .vector_bits = word >> 30 & 1 ? 128 : 64};
}

static struct work work_of_float(uint32_t word)
{
	bool is_move = word_is(word, 0xff3ffc00, 0x1e204000) ||		// fmov: of a register,
		       word_is(word, 0xff201c00, 0x1e201000) ||		// of a constant,
		       word_is(word, 0x7f26fc00, 0x1e260000);		// and to or from an integer
	if (word_is(word, 0xff000000, 0x5e000000) && !(word >> 21 & 1)) // of a lane, and hashes
		return (struct work){.kind = WORK_OTHER};
	return (struct work){.kind = is_move ? WORK_COPY : WORK_SCALAR};
}

struct work aarch64_instruction_work(const struct code_instruction *instruction)
{
	uint32_t word = word_of((struct bytes){instruction->bytes, instruction->size});
	struct access access;

	if (word_read_access(word, &access))
		return work_of_access(&access);
	if (word_is(word, 0x1e000000, 0x04000000))
		return work_of_sve(word);
	if (word_is(word, 0x0e000000, 0x0e000000))
		return word >> 28 & 1 ? work_of_float(word) : work_of_neon(word);

	bool is_copy = word_is(word, 0x7fe0ffe0, 0x2a0003e0) || // mov, of a register
		       word_is(word, 0x1f800000, 0x12800000) || // or a constant
		       word_is(word, 0x1f000000, 0x10000000);	// adr
	return (struct work){.kind = is_copy ? WORK_COPY : WORK_OTHER};
}
