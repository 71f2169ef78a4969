#include "arch/x86_64/encoding.h"

#include "arch/x86_64/abi.h"
#include "base/io/cursor.h"

enum { VEX_SHORT = 0xc5, VEX_LONG = 0xc4, EVEX = 0x62, XOP = 0x8f };
enum opcode_map {
	MAP_0F = 1,
	MAP_0F38 = 2,
	MAP_0F3A = 3,
	MAP_HALF = 5,
	MAP_HALF_38 = 6,
	MAP_XOP_BYTE = 8,
	MAP_XOP = 9,
};

struct encoding {
	uint8_t map, opcode;
	uint8_t reg, rm, extra; // the three register operands, by their numbers in machine code
	bool rm_is_register;
};

/* The prefix holds the registers' high bits inverted (Intel SDM volume 2, sections 2.3 and 2.7). */
static bool read_prefix(struct cursor *c, struct encoding *out)
{
	uint8_t prefix = cursor_u8(c), first = cursor_u8(c), last = first;
	if (prefix != VEX_SHORT && prefix != VEX_LONG && prefix != EVEX && prefix != XOP)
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
	if (prefix == XOP) // or else a pop
		return out->map == MAP_XOP_BYTE || out->map == MAP_XOP;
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
	case MAP_XOP: // bit manipulation
		return e->opcode <= 2 ? bit_of(e->extra) : 0;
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

struct instruction encoding_read_vector(struct bytes code)
{
	enum { VZEROUPPER = 0x77 };
	struct cursor c = cursor_over(code);
	struct encoding e = {0};

	if (!read_prefix(&c, &e))
		return (struct instruction){0};
	e.opcode = cursor_u8(&c);
	if (e.map != MAP_0F || e.opcode != VZEROUPPER)
		read_operands(&c, &e);
	if (e.map == MAP_0F3A || e.map == MAP_XOP_BYTE ||
	    (e.map == MAP_0F && is_one_of(e.opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6")))
		cursor_u8(&c); // the immediate operand
	return (struct instruction){.operation = OPERATION_OTHER,
				    .size = c.failed ? 0 : cursor_offset(&c),
				    .clobbers = find_clobbers(&e)};
}

/* What follows each opcode, sixteen to a row (Intel SDM volume 2, appendix A):
 *   .  nothing     m  operands     1 to 4   so many bytes     z  4 bytes, or 2 after prefix 66
 *   M  m and 1     Z  m and z      t, T     m; and 1 or z if the operation is TEST
 *   q  z, or 8 after REX.W         a  an address              x  it is no instruction
 *   p  it is a prefix              v  VEX or EVEX             e, E  an opcode, and m or M */
// clang-format off
static const char first_map[] = "mmmm1zxxmmmm1zx." "mmmm1zxxmmmm1zxx" // 00
				"mmmm1zpxmmmm1zpx" "mmmm1zpxmmmm1zpx" // 20
				"pppppppppppppppp" "................" // 40
				"xxvmppppzZ1M...." "1111111111111111" // 60
				"MZxMmmmmmmmmmmmm" "..........x....." // 80
				"aaaa....1z......" "11111111qqqqqqqq" // a0
				"MM2.vvMZ3.2..1x." "mmmmxxx.mmmmmmmm" // c0
				"1111111144x1...." "p.pp..tT......mm"; // e0
static const char map_0f[] = "mmmmx.....x.xm.M" "mmmmmmmmmmmmmmmm" // 00
			     "mmmmxxxxmmmmmmmm" "......x.exExxxxx" // 20
			     "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" // 40
			     "mmmmmmmmmmmmmmmm" "MMMMmmm.mmxxmmmm" // 60
			     "4444444444444444" "mmmmmmmmmmmmmmmm" // 80
			     "...mMmxx...mMmmm" "mmmmmmmmmmMmmmmm" // a0
			     "mmMmMMMm........" "mmmmmmmmmmmmmmmm" // c0
			     "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm"; // e0
// clang-format on

static const bool has_operands[128] = {
	['m'] = 1, ['M'] = 1, ['Z'] = 1, ['t'] = 1, ['T'] = 1, ['e'] = 1, ['E'] = 1};

struct prefixes {
	bool short_operand, short_address;
	uint8_t rex;
};

/* Returns the byte after them. */
static uint8_t read_prefixes(struct cursor *c, struct prefixes *out)
{
	uint8_t byte;
	while (first_map[byte = cursor_u8(c)] == 'p') {
		out->short_operand |= byte == 0x66;
		out->short_address |= byte == 0x67;
		out->rex = byte >> 4 == 4 ? byte : 0;
	}
	return byte;
}

static size_t immediate_size(char form, struct prefixes prefixes, unsigned operation)
{
	bool is_wide = prefixes.rex & 8, is_test = operation < 2;
	size_t operand = prefixes.short_operand && !is_wide ? 2 : 4;

	switch (form) {
	case '1' ... '4':
		return form - '0';
	case 'M':
	case 'E':
		return 1;
	case 'z':
	case 'Z':
		return operand;
	case 't':
		return is_test;
	case 'T':
		return is_test ? operand : 0;
	case 'q':
		return is_wide ? 8 : operand;
	case 'a':
		return prefixes.short_address ? 4 : 8;
	default:
		return 0;
	}
}

/* An opcode of the second map has 0x0f in its high byte. */
static enum flow_kind flow_of(unsigned opcode, struct prefixes prefixes, unsigned operation)
{
	switch (opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x0f80 ... 0x0f8f:
		return FLOW_BRANCH;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0xc2 ... 0xc3: // ret
	case 0xca ... 0xcc: // far ret, int3
	case 0xf4:	    // hlt
	case 0x0f0b:	    // ud2
	case 0x0fb9:	    // ud1
		return FLOW_END;
	case 0xff:
		return operation == 4 || operation == 5 ? FLOW_END : FLOW_ON;
	case 0x90:
		return prefixes.rex ? FLOW_ON : FLOW_PADDING;
	case 0x0f1f:
		return FLOW_PADDING;
	default:
		return FLOW_ON;
	}
}

struct flow encoding_read_flow(struct bytes code)
{
	const struct flow no_instruction = {.kind = FLOW_END, .size = 1};
	struct cursor c =
		cursor_over((struct bytes){code.data, MIN(code.size, LONGEST_INSTRUCTION)});
	struct prefixes prefixes = {0};
	struct encoding operands = {0};

	unsigned opcode = read_prefixes(&c, &prefixes);
	if (opcode == 0x0f)
		opcode = opcode << 8 | cursor_u8(&c);
	char form = (opcode >> 8 ? map_0f : first_map)[opcode & 0xff];
	if (form == 'v' || opcode == XOP) {
		size_t start = cursor_offset(&c) - 1;
		size_t size =
			encoding_read_vector(bytes_slice(code, start, code.size - start)).size;
		if (size || form == 'v')
			return size ? (struct flow){.kind = FLOW_ON, .size = start + size}
				    : no_instruction;
	}
	if (form == 'e' || form == 'E')
		cursor_u8(&c);
	if (has_operands[(uint8_t)form])
		read_operands(&c, &operands);
	size_t size = immediate_size(form, prefixes, operands.reg);
	const uint8_t *immediate = cursor_skip(&c, size);
	if (form == 'x' || c.failed)
		return no_instruction;
	struct flow flow = {flow_of(opcode, prefixes, operands.reg), cursor_offset(&c), 0};
	if (flow.kind == FLOW_BRANCH || flow.kind == FLOW_JUMP) {
		c.pos = immediate;
		flow.offset = size == 1 ? (cursor_u8(&c) ^ 0x80) - 0x80 : (int32_t)cursor_le32(&c);
	}
	return flow;
}

static void read_vex_fields(struct cursor *c, uint8_t kind, struct fields *out)
{
	static const uint8_t implied[] = {0, 0x66, 0xf3, 0xf2};
	uint8_t first = cursor_u8(c), last = kind == VEX_SHORT ? first : cursor_u8(c);
	out->is_vex = true;
	out->map = kind == VEX_SHORT ? MAP_0F : first & (kind == EVEX ? 0x07 : 0x1f);
	out->reg = first & 0x80 ? 0 : 8;
	out->rm = kind == VEX_SHORT || first & 0x20 ? 0 : 8;
	out->prefix = implied[last & 3];
	out->vector_bits = last & 4 ? 256 : 128;
	if (kind == EVEX) {
		uint8_t options = cursor_u8(c);
		// Between registers, a rounding mode can take the place of the length.
		bool rounds = options & 0x10 && cursor_left(c) > 1 && c->pos[1] >= 0xc0;
		out->vector_bits = rounds ? 512 : MIN(128 << (options >> 5 & 3), 512);
	}
	out->opcode = cursor_u8(c);
	out->has_operands = cursor_left(c);
}

static void read_operand_fields(struct cursor *c, struct fields *out)
{
	uint8_t modrm = cursor_u8(c), mode = modrm >> 6, base = modrm & 7;
	out->reg |= modrm >> 3 & 7;
	out->is_memory = mode != 3;
	bool has_sib = out->is_memory && base == CODE_RSP;
	if (has_sib) {
		uint8_t sib = cursor_u8(c);
		// Every address from rsp has this byte. Its code for no index is also that of r12.
		out->has_index = (sib >> 3 & 7) != CODE_RSP;
		base = sib & 7;
	}
	out->rm |= base;
	if (mode == 0 && base == 5)
		out->rm = has_sib ? BASE_NONE : BASE_RIP;
	if (mode == 1)
		out->displacement = (int32_t)(cursor_u8(c) ^ 0x80) - 0x80;
	else if (mode == 2 || out->rm >= BASE_RIP)
		out->displacement = (int32_t)cursor_le32(c);
}

struct fields encoding_read_fields(struct bytes code)
{
	struct cursor c = cursor_over(code);
	struct prefixes prefixes = {0};
	struct fields out = {.opcode = read_prefixes(&c, &prefixes), .vector_bits = 128};
	out.prefix = prefixes.short_operand ? 0x66 : 0;
	for (const uint8_t *at = code.data; at + 1 < c.pos; at++)
		if (*at == 0xf2 || *at == 0xf3)
			out.prefix = *at;
	char form = first_map[out.opcode];
	if (form == 'v') {
		read_vex_fields(&c, out.opcode, &out);
	} else {
		if (out.opcode == 0x0f) {
			out.map = MAP_0F;
			form = map_0f[out.opcode = cursor_u8(&c)];
		}
		if (form == 'e' || form == 'E') {
			out.map = form == 'e' ? MAP_0F38 : MAP_0F3A;
			out.opcode = cursor_u8(&c);
		}
		out.reg = prefixes.rex & 4 ? 8 : 0;
		out.rm = prefixes.rex & 1 ? 8 : 0;
		out.has_operands = has_operands[(uint8_t)form];
	}
	if (out.has_operands)
		read_operand_fields(&c, &out);
	out.immediate = (int32_t)(cursor_left(&c) == 4 ? cursor_le32(&c) : cursor_u8(&c));
	return out;
}
