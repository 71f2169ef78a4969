/* Without optimisation every variable lives in the frame: a third of the instructions go there, and
 * a value is loaded again just after it was stored. An optimiser, with 31 registers, spills little,
 * and has no reason to load what it still holds. */
#include "arch/aarch64/parts.h"

enum code_style aarch64_code_style(const struct code_instruction *instructions, size_t count)
{
	enum { RECENT = 4 };
	struct access stores[RECENT] = {0};
	size_t slot_uses = 0, store_count = 0;
	bool wastes = false, saves_registers = false;

	for (const struct code_instruction *at = instructions; at < instructions + count; at++) {
		struct access access;

		if (at->control == CONTROL_CALL)
			store_count = 0;
		if (!word_read_access(word_of((struct bytes){at->bytes, at->size}), &access) ||
		    (access.base != CODE_SP && access.base != CODE_FP) || !access.has_offset)
			continue;
		// Only an optimiser keeps values in more than a few of the preserved registers.
		saves_registers |= access.count == 2 && !access.is_vector &&
				   access.registers[0] >= 23 && access.registers[0] < 28;
		slot_uses += access.count == 1;
		for (size_t i = 0; access.is_load && i < MIN(store_count, RECENT); i++)
			wastes |= access.count == 1 && stores[i].base == access.base &&
				  stores[i].offset == access.offset;
		if (!access.is_load && access.count == 1)
			stores[store_count++ % RECENT] = access;
	}
	if (slot_uses * 10 < count)
		return STYLE_UNKNOWN;
	return wastes && !saves_registers && slot_uses * 3 >= count ? STYLE_UNOPTIMISED
								    : STYLE_PLAIN;
}
