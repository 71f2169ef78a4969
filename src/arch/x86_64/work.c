/* Opcodes are as in the Intel SDM, volume 2, appendix A. */
#include "arch/x86_64/instructions.h"
#include "base/macros.h"

static bool is_scalar_form(const struct fields *f)
{
	return f->prefix == 0xf2 || f->prefix == 0xf3;
}

/* Spills and constants say nothing of the work. */
static bool is_on_data(const struct fields *f)
{
	return f->is_memory && f->rm != BASE_RIP &&
	       ((f->rm != CODE_RSP && f->rm != CODE_RBP) || f->has_index);
}

static enum work_kind whole_move(const struct fields *f)
{
	return is_on_data(f) ? WORK_VECTOR_MOVE : WORK_EITHER;
}

static enum work_kind work_in_first_map(const struct fields *f)
{
	switch (f->opcode) {
	case 0xd8 ... 0xdf: // x87
		return WORK_SCALAR;
	case 0x88 ... 0x89: // stores
	case 0xc6 ... 0xc7:
		return !f->is_memory || f->rm == CODE_RSP || f->rm == CODE_RBP ? WORK_COPY
									       : WORK_OTHER;
	case 0x31: // xor
	case 0x33:
		return !f->is_memory && f->reg == f->rm ? WORK_COPY : WORK_OTHER;
	case 0x50 ... 0x5f: // push, pop
	case 0x63:	    // movsxd
	case 0x8a ... 0x8d: // loads, lea
	case 0x98:	    // cdqe
	case 0xb0 ... 0xbf: // constants
		return WORK_COPY;
	default:
		return WORK_OTHER;
	}
}

static enum work_kind work_in_0f(const struct fields *f)
{
	switch (f->opcode) {
	case 0x10 ... 0x11: // movups, movsd
		return is_scalar_form(f) ? WORK_SCALAR_MOVE : whole_move(f);
	case 0x28 ... 0x29: // movaps
	case 0x2b:
	case 0x6f: // movdqa
	case 0x7f:
	case 0xe7:
	case 0xf0:
		return whole_move(f);
	case 0x2a:	    // conversions from and to integers
	case 0x2c ... 0x2f: // and comisd
		return WORK_SCALAR;
	case 0x51 ... 0x53: // roots
	case 0x58 ... 0x5a: // add, multiply, convert
	case 0x5c ... 0x5f:
	case 0x78 ... 0x79:
	case 0x7b:
	case 0xc2: // compare
		return is_scalar_form(f) ? WORK_SCALAR : WORK_VECTOR;
	case 0x12 ... 0x17: // halves
	case 0x50:	    // signs
	case 0x54 ... 0x57: // logic, as for fabs()
	case 0x60 ... 0x62: // unpack
	case 0x68 ... 0x6a:
	case 0x6c ... 0x6e: // and movd
	case 0x70:	    // shuffle
	case 0x7e:
	case 0xc4 ... 0xc6:
	case 0xd6:
	case 0xdb:
	case 0xdf:
	case 0xeb:
	case 0xef: // pxor
		return WORK_EITHER;
	case 0x5b:
	case 0x63 ... 0x67:
	case 0x6b:
	case 0x71 ... 0x76:
	case 0x7a:
	case 0x7c ... 0x7d:
	case 0xd0 ... 0xd5:
	case 0xd7 ... 0xda:
	case 0xdc ... 0xde:
	case 0xe0 ... 0xe6:
	case 0xe8 ... 0xea:
	case 0xec ... 0xee:
	case 0xf1 ... 0xfe:
		return WORK_VECTOR;
	case 0xb6 ... 0xb7: // movzx, movsx
	case 0xbe ... 0xbf:
		return WORK_COPY;
	default:
		return WORK_OTHER;
	}
}

static enum work_kind work_in_0f38(const struct fields *f)
{
	switch (f->opcode) {
	case 0x14 ... 0x15: // blend
	case 0x18 ... 0x1a: // broadcast
		return WORK_EITHER;
	case 0x43: // getexp, rcp14, rsqrt14
	case 0x4d:
	case 0x4f:
		return WORK_SCALAR;
	case 0x98 ... 0x9f: // fused multiply and add
	case 0xa8 ... 0xaf:
	case 0xb8 ... 0xbf:
		return f->opcode & 1 ? WORK_SCALAR : WORK_VECTOR;
	case 0xe0 ... 0xff: // on general registers
		return WORK_OTHER;
	default:
		return WORK_VECTOR;
	}
}

static enum work_kind work_in_0f3a(const struct fields *f)
{
	switch (f->opcode) {
	case 0x0a ... 0x0b: // round, getmant, range, fixupimm, reduce, fpclass
	case 0x27:
	case 0x51:
	case 0x55:
	case 0x57:
	case 0x67:
		return WORK_SCALAR;
	case 0x04 ... 0x05: // permute
	case 0x0c ... 0x0d: // blend
	case 0x14 ... 0x17: // extract
	case 0x20 ... 0x22: // insert
	case 0x25:	    // logic
	case 0x4a ... 0x4b: // blend
		return WORK_EITHER;
	case 0x30 ... 0x33: // masks
	case 0xf0:	    // rorx
		return WORK_OTHER;
	default:
		return WORK_VECTOR;
	}
}

struct work x86_64_instruction_work(const struct code_instruction *instruction)
{
	// The maps 5 and 6, for half precision, are laid out like 1 and 2.
	static enum work_kind (*const readers[])(const struct fields *) = {
		work_in_first_map, work_in_0f,	work_in_0f38, work_in_0f3a, NULL,
		work_in_0f,	   work_in_0f38};
	if (instruction->control != CONTROL_ON)
		return (struct work){.kind = WORK_OTHER};
	struct fields f = fields_of(instruction);
	enum work_kind kind =
		f.map < COUNT_OF(readers) && readers[f.map] ? readers[f.map](&f) : WORK_OTHER;
	// Scalar code has no use for more than the narrowest registers.
	if (kind == WORK_EITHER && f.vector_bits > 128 && !f.is_memory)
		kind = WORK_VECTOR_MOVE;
	return (struct work){.kind = kind,
			     .vector_bits = kind >= WORK_VECTOR ? f.vector_bits : 0,
			     .is_on_data = is_on_data(&f)};
}
