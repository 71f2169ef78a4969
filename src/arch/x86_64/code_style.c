/* Without optimisation every variable lives in the frame: arguments are stored there at once, each
 * statement loads what it needs, and no register carries a value round a loop. Nor are loops
 * aligned. Any one of these can happen in optimised code, so all must. */
#include "arch/x86_64/instructions.h"

enum {
	RESULTS = 1U << CODE_RAX | 1U << CODE_RDX,
	ARGUMENTS = 0x3c6, // rcx, rdx, rsi, rdi, r8 and r9
};

struct signs {
	uint8_t frame_base;
	size_t slot_uses;
	uint32_t set_registers; // since the last call, or place that a jump leads to
	bool has_called, has_branched, has_touched_argument;
	bool carries_register, is_aligned;
	bool stores_argument;
	int32_t argument_slot;
	bool wastes; // it has an instruction that an optimiser would have spared
};

static bool sets_frame_pointer(const struct fields *f)
{
	return !f->map && f->opcode == 0x89 && !f->is_memory && f->reg == CODE_RSP &&
	       f->rm == CODE_RBP;
}

static bool is_first_argument_store(const struct fields *f)
{
	return f->map ? f->map == 1 && f->opcode == 0x11 && f->prefix >= 0xf2 && f->reg == 0
		      : f->opcode == 0x89 && f->reg == CODE_RDI;
}

static bool is_load(const struct fields *f)
{
	return f->map ? f->map == 1 && f->opcode == 0x10 : f->opcode == 0x8b || f->opcode == 0x63;
}

static void see_slot(struct signs *signs, const struct fields *f)
{
	enum { GROUP_ARITHMETIC = 0x83 };
	bool is_arithmetic = !f->map && f->opcode == GROUP_ARITHMETIC;
	bool is_in_entry = !signs->has_called && !signs->has_branched;
	signs->slot_uses++;
	signs->wastes |= is_arithmetic && f->reg == 0 && signs->frame_base == CODE_RBP; // i++
	if (is_in_entry && is_first_argument_store(f) && !signs->has_touched_argument) {
		// rustc stores one copy for the code, and one for debuggers.
		signs->wastes |= signs->stores_argument && !f->map;
		signs->argument_slot =
			signs->stores_argument ? signs->argument_slot : f->displacement;
		signs->stores_argument = true;
	} else if (signs->stores_argument && f->displacement == signs->argument_slot) {
		// An optimiser spills an argument too, but to keep it over a call.
		signs->wastes |= !signs->has_called && (is_load(f) || is_arithmetic);
	}
}

/* The registers that integer arithmetic and moves read, other than for an address. */
static uint32_t operands_read(const struct fields *f)
{
	uint32_t reg = 1U << f->reg, rm = f->is_memory ? 0 : 1U << f->rm;
	if (f->map)
		return 0;
	switch (f->opcode) {
	case 0x00 ... 0x3f:
		if (!f->has_operands)
			return 1U << CODE_RAX;
		return (f->opcode & 0xf8) == 0x30 && reg == rm ? 0 : reg | rm; // xor clears
	case 0x84 ... 0x85:						       // test
		return reg | rm;
	case 0x88 ... 0x89:
		return reg;
	case 0x63:
	case 0x8a ... 0x8b:
	case 0x80 ... 0x83:
	case 0xfe ... 0xff: // inc, dec
		return rm;
	default:
		return 0;
	}
}

/* It may name too many of those that the frame's slots are loaded into. */
static uint32_t operands_set(const struct fields *f)
{
	uint32_t reg = 1U << f->reg, rm = f->is_memory ? 0 : 1U << f->rm;
	if (!f->has_operands) // a constant, or cdq and the like
		return (f->opcode & 0xf0) == 0xb0 ? 1U << (f->rm | (f->opcode & 7))
						  : 1U << CODE_RAX | 1U << CODE_RDX;
	if (f->map)
		return reg | rm;
	if (f->opcode == 0xf7) // mul, div
		return rm | 1U << CODE_RAX | 1U << CODE_RDX;
	return f->opcode == 0x88 || f->opcode == 0x89 || f->opcode >= 0xc0 ? rm : reg;
}

static void see_operands(struct signs *signs, const struct fields *f)
{
	if (!signs->has_called && !signs->has_branched && sets_frame_pointer(f))
		signs->frame_base = CODE_RBP;
	uint32_t read = operands_read(f), set = operands_set(f);
	uint32_t frame = 1U << CODE_RSP | 1U << signs->frame_base;
	if (f->is_memory && frame & 1U << f->rm)
		see_slot(signs, f);
	else if (f->is_memory && f->rm < BASE_RIP)
		read |= 1U << f->rm;
	signs->carries_register |= read & ~(signs->set_registers | frame);
	signs->has_touched_argument |= !f->map && set & 1U << CODE_RDI;
	signs->set_registers |= set;
}

static void see(struct signs *signs, const struct code_instruction *at)
{
	if (at->is_target)
		signs->set_registers = 0;
	signs->is_aligned |= at->control == CONTROL_PADDING && at->size > 1;
	signs->has_branched |= at->control == CONTROL_BRANCH;
	if (at->control == CONTROL_CALL) {
		signs->has_called = true;
		signs->set_registers = RESULTS;
	} else if (at->control == CONTROL_ON) {
		struct fields f = fields_of(at);
		see_operands(signs, &f);
	}
}

enum code_style x86_64_code_style(const struct code_instruction *instructions, size_t count)
{
	struct signs signs = {.frame_base = CODE_RSP, .set_registers = ARGUMENTS};
	bool has_loop = false, jumps_to_next = false;
	for (size_t i = 0; i < count && !signs.is_aligned; i++) {
		const struct code_instruction *at = &instructions[i];
		see(&signs, at);
		if (signs.carries_register && signs.has_branched && signs.frame_base != CODE_RBP)
			return STYLE_UNKNOWN;
		jumps_to_next |=
			at->control == CONTROL_JUMP && i + 1 < count && at->target == at[1].addr;
		has_loop |= at->control == CONTROL_JUMP && at->target < at->addr;
	}
	if (signs.is_aligned || signs.slot_uses * 10 < count)
		return STYLE_UNKNOWN;
	bool has_frame_pointer = signs.frame_base == CODE_RBP;
	// Without a frame pointer more is asked, since that is how optimised code mostly comes.
	bool is_wasteful = has_frame_pointer
				   ? (signs.wastes || jumps_to_next) && signs.slot_uses * 5 >= count
				   : signs.wastes && has_loop && signs.slot_uses * 3 >= count;
	if (is_wasteful && !signs.carries_register)
		return STYLE_UNOPTIMISED;
	return has_frame_pointer ? STYLE_PLAIN : STYLE_UNKNOWN;
}
