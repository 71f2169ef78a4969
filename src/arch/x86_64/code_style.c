/* Without optimisation every variable lives in the frame: arguments are stored there at once, each
 * statement loads what it needs, and no register carries a value round a loop. Nor are loops
 * aligned. Any one of these can happen in optimised code, so all must. */
#include "arch/x86_64/instructions.h"

struct signs {
	uint8_t frame_base;
	size_t slot_uses;
	uint32_t set_registers; // since the last place that a jump leads to
	bool is_past_entry;	// a call or a jump has been met
	bool carries_register, is_aligned;
	bool stores_argument, reloads_argument, counts_in_slot, jumps_to_next;
	int32_t argument_slot;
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
	signs->slot_uses++;
	signs->counts_in_slot |= !f->map && f->opcode == GROUP_ARITHMETIC && f->reg == 0;
	if (!signs->is_past_entry && !signs->stores_argument && is_first_argument_store(f)) {
		signs->stores_argument = true;
		signs->argument_slot = f->displacement;
	} else if (signs->stores_argument && f->displacement == signs->argument_slot) {
		signs->reloads_argument |= is_load(f) || (!f->map && f->opcode == GROUP_ARITHMETIC);
	}
}

/* The registers that integer arithmetic reads. */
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

static void see(struct signs *signs, const struct code_instruction *at)
{
	const uint32_t always_set = 1U << CODE_RSP | 1U << CODE_RBP;
	if (at->is_target)
		signs->set_registers = 0;
	signs->is_aligned |= at->control == CONTROL_PADDING && at->size > 1;
	signs->jumps_to_next |= at->control == CONTROL_JUMP && at->target == at->addr + at->size;
	if (at->control == CONTROL_CALL)
		signs->set_registers |= 1U << CODE_RAX | 1U << CODE_RDX;
	if (at->control != CONTROL_ON) {
		signs->is_past_entry |= at->control != CONTROL_PADDING;
		return;
	}
	struct fields f = fields_of(at);
	if (!signs->is_past_entry && sets_frame_pointer(&f))
		signs->frame_base = CODE_RBP;
	if (f.is_memory && (f.rm == signs->frame_base || f.rm == CODE_RSP))
		see_slot(signs, &f);
	uint32_t carried = operands_read(&f) & ~(signs->set_registers | always_set);
	signs->carries_register |= carried != 0;
	signs->set_registers |= operands_set(&f);
}

/* An optimiser spills an argument too, but only to keep it over a call. */
static bool reloads_without_need(const struct code_instruction *instructions, size_t count)
{
	struct signs signs = {.frame_base = CODE_RSP};
	for (size_t i = 0; i < count && instructions[i].control != CONTROL_CALL; i++)
		see(&signs, &instructions[i]);
	return signs.reloads_argument;
}

enum code_style arch_code_style(const struct code_instruction *instructions, size_t count)
{
	struct signs signs = {.frame_base = CODE_RSP};
	for (size_t i = 0; i < count && !signs.is_aligned; i++)
		see(&signs, &instructions[i]);
	if (signs.is_aligned || signs.slot_uses * 10 < count)
		return STYLE_UNKNOWN;
	bool has_frame_pointer = signs.frame_base == CODE_RBP;
	if (!signs.carries_register && signs.slot_uses * 5 >= count &&
	    ((has_frame_pointer &&
	      (signs.counts_in_slot || reloads_without_need(instructions, count))) ||
	     (signs.jumps_to_next && signs.slot_uses * 3 >= count)))
		return STYLE_UNOPTIMISED;
	return has_frame_pointer ? STYLE_PLAIN : STYLE_UNKNOWN;
}
