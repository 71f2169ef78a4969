#include "arch/aarch64/encoding.h"

#include "arch/aarch64/parts.h"

/* Pairs and single registers give these two ways of indexing the same codes. */
static void set_indexing(struct access *access, unsigned mode, int32_t amount)
{
	enum { AFTER = 1, BEFORE = 3 };

	access->has_offset = true;
	access->moves_base = mode == AFTER || mode == BEFORE;
	access->offset = mode == AFTER ? 0 : amount;
	access->step = amount;
}

static void read_pair(uint32_t word, struct access *out)
{
	unsigned width = word >> 30;

	out->count = 2;
	out->size = out->is_vector ? 4U << width : width == 2 ? 8 : 4;
	if (!out->is_vector && width == 1 && !out->is_load) // stgp
		out->size = 16;
	set_indexing(out, word_field(word, 23, 2), word_signed(word, 15, 7) * out->size);
}

static void read_single(uint32_t word, struct access *out)
{
	unsigned kind = word_field(word, 22, 2), width = word >> 30;

	out->size = out->is_vector && kind >= 2 ? 16 : 1U << width;
	if (!out->is_vector) {
		out->is_load = kind;
		out->count = width != 3 || kind != 2;
	}
	if (word >> 24 & 1) {
		set_indexing(out, 0, (int32_t)word_field(word, 10, 12) * out->size);
	} else if (!(word >> 21 & 1)) {
		set_indexing(out, word_field(word, 10, 2), word_signed(word, 12, 9));
	} else if (word_field(word, 10, 2) != 2) { // atomic, or authenticated
		out->is_load = true;
		out->count = 1;
	}
}

bool word_read_access(uint32_t word, struct access *out)
{
	if (!word_is(word, 0x0a000000, 0x08000000))
		return false;
	*out = (struct access){.is_load = word >> 22 & 1,
			       .is_vector = word >> 26 & 1,
			       .count = 1,
			       .registers = {word_rd(word), word_field(word, 10, 5)},
			       .base = (int8_t)word_rn(word)};
	if (word_is(word, 0x38000000, 0x28000000)) {
		read_pair(word, out);
	} else if (word_is(word, 0x38000000, 0x38000000)) {
		read_single(word, out);
	} else if (word_is(word, 0x3b000000, 0x18000000)) {
		out->is_load = true;
		out->base = NO_REGISTER;
		out->size = out->is_vector ? 4U << (word >> 30) : 0;
	} else if (out->is_vector) { // ld1 and its kin: whole registers, or one lane
		bool is_lane = word >> 24 & 1 && word_field(word, 14, 2) != 3;
		out->size = is_lane ? 4 : word >> 30 & 1 ? 16 : 8;
		out->moves_base = word >> 23 & 1;
	}
	return true;
}

struct flow aarch64_read_flow(struct bytes code)
{
	uint32_t word = word_of(code);
	struct flow flow = {.kind = FLOW_BRANCH, .size = MIN(code.size, AARCH64_INSTRUCTION_SIZE)};
	int32_t instructions = 1;

	if (word_is(word, 0xfc000000, 0x14000000)) {
		flow.kind = FLOW_JUMP;
		instructions = word_signed(word, 0, 26);
	} else if (word_is(word, 0xff000000, 0x54000000) || word_is(word, 0x7e000000, 0x34000000)) {
		instructions = word_signed(word, 5, 19); // b.cond, cbz
	} else if (word_is(word, 0x7e000000, 0x36000000)) {
		instructions = word_signed(word, 5, 14); // tbz
	} else if (word_is_return(word) || word_is_dispatch(word) || !(word >> 16) ||
		   word_is(word, 0xffe0001f, 0xd4200000) || word_is(word, 0xffe0001f, 0xd4400000)) {
		flow.kind = FLOW_END; // the last three are udf, brk and hlt
	} else {
		flow.kind = word == WORD_NOP ? FLOW_PADDING : FLOW_ON;
	}
	flow.offset = (instructions - 1) * AARCH64_INSTRUCTION_SIZE;
	return flow;
}

unsigned aarch64_read_padding(struct bytes code)
{
	uint32_t word = word_of(code);
	return !word || word == WORD_NOP ? MIN(code.size, AARCH64_INSTRUCTION_SIZE) : 0;
}
