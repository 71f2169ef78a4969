#include "unwind/arch/x86_64_vector.h"

#include "base/cursor.h"
#include "unwind/arch/x86_64.h"

enum { VEX_SHORT = 0xc5, VEX_LONG = 0xc4, EVEX = 0x62 };
enum opcode_map { MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3, MAP_HALF = 5, MAP_HALF_38 = 6 };

struct encoding {
	uint8_t map, opcode;
	uint8_t reg, rm, extra; // the three register operands, by their numbers in machine code
	bool rm_is_register;
};

/* The prefix holds the registers' high bits inverted (Intel SDM volume 2, sections 2.3 and 2.7). */
static bool read_prefix(struct cursor *c, struct encoding *out)
{
	uint8_t prefix = cursor_u8(c), first = cursor_u8(c), last = first;
	if (prefix != VEX_SHORT && prefix != VEX_LONG && prefix != EVEX)
		return false;
	out->map = MAP_0F;
	out->reg = first & 0x80 ? 0 : 8;
	if (prefix != VEX_SHORT) {
		out->map = first & (prefix == EVEX ? 0x0f : 0x1f);
		out->rm = first & 0x20 ? 0 : 8;
		last = cursor_u8(c);
	}
	out->extra = ~last >> 3 & 15;
	if (prefix == EVEX)
		cursor_u8(c);
	return (out->map >= MAP_0F && out->map <= MAP_0F3A) ||
	       (prefix == EVEX && (out->map == MAP_HALF || out->map == MAP_HALF_38));
}

static void read_operands(struct cursor *c, struct encoding *out)
{
	uint8_t modrm = cursor_u8(c), mode = modrm >> 6, base = modrm & 7;
	out->reg |= modrm >> 3 & 7;
	out->rm |= base;
	out->rm_is_register = mode == 3;
	if (out->rm_is_register)
		return;
	if (base == 4)
		base = cursor_u8(c) & 7;
	cursor_skip(c, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool is_one_of(uint8_t opcode, const char *opcodes)
{
	return opcode && strchr(opcodes, opcode);
}

static uint16_t bit_of(unsigned number)
{
	static const uint8_t low[] = {X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX,
				      X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI};
	return 1U << (number < COUNT_OF(low) ? low[number] : number);
}

/* Where one opcode has a form that writes a vector register too, this names too much. */
static uint16_t find_clobbers(const struct encoding *e)
{
	uint16_t reg = bit_of(e->reg), rm = e->rm_is_register ? bit_of(e->rm) : 0;

	switch (e->map) {
	case MAP_0F: // conversions, masks, pextrw, kmov; movd
	case MAP_HALF:
		if (is_one_of(e->opcode, "\x2c\x2d\x50\x78\x79\x93\xc5\xd7"))
			return reg;
		return e->opcode == 0x7e ? rm : 0;
	case MAP_0F38: // bit manipulation; cmpccxadd
		return e->opcode >= 0xe0 ? reg | bit_of(e->extra) : 0;
	case MAP_0F3A: // extractions; string searches; rorx
		if (is_one_of(e->opcode, "\x14\x15\x16\x17"))
			return rm;
		if (is_one_of(e->opcode, "\x61\x63"))
			return 1U << X86_64_RCX;
		return e->opcode == 0xf0 ? reg : 0;
	default:
		return 0;
	}
}

struct instruction vector_instruction_read(struct bytes code)
{
	enum { VZEROUPPER = 0x77 };
	struct cursor c = cursor_over(code);
	struct encoding e = {0};

	if (!read_prefix(&c, &e))
		return (struct instruction){0};
	e.opcode = cursor_u8(&c);
	if (e.map != MAP_0F || e.opcode != VZEROUPPER)
		read_operands(&c, &e);
	if (e.map == MAP_0F3A ||
	    (e.map == MAP_0F && is_one_of(e.opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6")))
		cursor_u8(&c); // the immediate operand
	return (struct instruction){OPERATION_OTHER, c.failed ? 0 : cursor_offset(&c),
				    .clobbers = find_clobbers(&e)};
}
