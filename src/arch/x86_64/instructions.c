#include "arch/x86_64/instructions.h"

enum { CALL = 0xe8, INDIRECT = 0xff, LEA = 0x8d };

static enum control control_of(struct flow flow, struct bytes code)
{
	enum { NOTRACK = 0x3e, BOUNDS = 0xf2, SHORT_ADDRESS = 0x67, REX = 0x40 };
	size_t at = 0;
	while (at + 1 < code.size &&
	       (code.data[at] == NOTRACK || code.data[at] == BOUNDS ||
		code.data[at] == SHORT_ADDRESS || (code.data[at] & 0xf0) == REX))
		at++;
	bool is_indirect = code.data[at] == INDIRECT && at + 1 < code.size;
	switch (flow.kind) {
	case FLOW_PADDING:
		return CONTROL_PADDING;
	case FLOW_BRANCH:
		return CONTROL_BRANCH;
	case FLOW_JUMP:
		return CONTROL_JUMP;
	case FLOW_END:
		return is_indirect ? CONTROL_COMPUTED_JUMP : CONTROL_END;
	default:
		return code.data[at] == CALL || (is_indirect && (code.data[at + 1] >> 3 & 7) == 2)
			       ? CONTROL_CALL
			       : CONTROL_ON;
	}
}

void x86_64_read_instruction(struct bytes code, uint64_t addr, struct code_instruction *out)
{
	struct flow flow = encoding_read_flow(code);
	*out = (struct code_instruction){
		.addr = addr,
		.target = addr + flow.size + flow.offset,
		.bytes = code.data,
		.size = flow.size,
		.control = control_of(flow, (struct bytes){code.data, flow.size}),
	};
}

/* A switch compares its index with the last case, and leaves if it is above. */
static uint32_t count_cases(const struct code_instruction *first,
			    const struct code_instruction *jump)
{
	enum { REACH = 12, ABOVE = 7, COMPARE_EAX = 0x3d, COMPARE_AL = 0x3c, GROUP_COMPARE = 7 };
	for (const struct code_instruction *at = jump - 1; at > first && jump - at < REACH; at--) {
		if (at->control == CONTROL_ON)
			continue;
		struct fields compare = fields_of(at - 1);
		bool has_bound = compare.opcode == COMPARE_EAX || compare.opcode == COMPARE_AL ||
				 ((compare.opcode & 0xfc) == 0x80 && compare.reg == GROUP_COMPARE);
		bool is_check = at->control == CONTROL_BRANCH &&
				(fields_of(at).opcode & 15) == ABOVE && !compare.map && has_bound;
		return is_check && compare.immediate >= 0 ? compare.immediate + 1U : 0;
	}
	return 0;
}

/* Position-independent code adds an entry to the table's own address, which it may have loaded
 * long before, outside a loop. */
static bool find_relative_table(const struct code_instruction *first,
				const struct code_instruction *jump, uint64_t *addr)
{
	enum { ADD_TO_RM = 0x01, ADD_TO_REG = 0x03, ADD_REACH = 4, LOAD_REACH = 4096 };
	const struct code_instruction *at = jump;
	uint8_t sum = fields_of(jump).rm, base = BASE_NONE;
	while (base == BASE_NONE && at > first && jump - at < ADD_REACH) {
		struct fields add = fields_of(--at);
		if (!add.map && !add.is_memory && add.opcode == ADD_TO_RM && add.rm == sum)
			base = add.reg;
		else if (!add.map && !add.is_memory && add.opcode == ADD_TO_REG && add.reg == sum)
			base = add.rm;
	}
	while (base != BASE_NONE && at > first && jump - at < LOAD_REACH) {
		struct fields load = fields_of(--at);
		if (!load.map && load.opcode == LEA && load.rm == BASE_RIP && load.reg == base) {
			*addr = at->addr + at->size + load.displacement;
			return true;
		}
	}
	return false;
}

bool x86_64_find_jump_table(const struct code_instruction *first,
			    const struct code_instruction *jump, struct jump_table *out)
{
	if (jump == first)
		return false;
	struct fields fields = fields_of(jump);
	*out = (struct jump_table){.addr = fields.displacement,
				   .count = count_cases(first, jump),
				   .entry_size = fields.is_memory ? 8 : 4};
	if (fields.is_memory)
		return fields.rm == BASE_NONE;
	out->is_signed = true;
	bool is_found = find_relative_table(first, jump, &out->addr);
	out->base = out->addr;
	return is_found;
}

unsigned x86_64_read_padding(struct bytes code)
{
	enum { INT3 = 0xcc };

	if (code.data[0] == 0 || code.data[0] == INT3)
		return 1;
	struct flow flow = encoding_read_flow(code);
	return flow.kind == FLOW_PADDING ? flow.size : 0;
}
