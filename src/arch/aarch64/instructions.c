/* Where control goes: for the search for loops, and for tail calls. */
#include "arch/aarch64/parts.h"

static uint32_t word_in(const struct code_instruction *instruction)
{
	return word_of((struct bytes){instruction->bytes, instruction->size});
}

void aarch64_read_instruction(struct bytes code, uint64_t addr, struct code_instruction *out)
{
	static const uint8_t controls[] = {
		[FLOW_ON] = CONTROL_ON,	    [FLOW_PADDING] = CONTROL_PADDING,
		[FLOW_JUMP] = CONTROL_JUMP, [FLOW_BRANCH] = CONTROL_BRANCH,
		[FLOW_END] = CONTROL_END,
	};
	struct flow flow = aarch64_read_flow(code);
	uint32_t word = word_of(code);

	*out = (struct code_instruction){
		.addr = addr,
		.target = addr + flow.size + flow.offset,
		.bytes = code.data,
		.size = flow.size,
		.control = word_is_call(word)	    ? CONTROL_CALL
			   : word_is_dispatch(word) ? CONTROL_COMPUTED_JUMP
						    : controls[flow.kind],
	};
}

/* The latest instruction before `at`, within `reach`, of a kind that sets the register. */
static const struct code_instruction *find_setter(const struct code_instruction *first,
						  const struct code_instruction *at, unsigned reach,
						  uint32_t mask, uint32_t bits, unsigned reg)
{
	for (; at && at > first && reach; reach--)
		if (word_is(word_in(--at), mask | 31, bits | reg))
			return at;
	return NULL;
}

/* From an adr, or an adrp and an add. They may lie long before, outside a loop. */
static bool find_address(const struct code_instruction *first, const struct code_instruction *at,
			 unsigned reg, uint64_t *out)
{
	enum { REACH = 4096 };
	const struct code_instruction *sum =
		find_setter(first, at, REACH, 0xffc00000, 0x91000000, reg);
	const struct code_instruction *near =
		find_setter(first, at, REACH, 0x9f000000, 0x10000000, reg);
	if (near && (!sum || near > sum)) {
		*out = word_address(word_in(near), near->addr);
		return true;
	}

	const struct code_instruction *page =
		sum ? find_setter(first, sum, REACH, 0x9f000000, 0x90000000, word_rn(word_in(sum)))
		    : NULL;
	if (page)
		*out = word_address(word_in(page), page->addr) + word_field(word_in(sum), 10, 12);
	return page;
}

/* A switch compares its index with the last case, and leaves if it is higher. */
static uint32_t count_cases(const struct code_instruction *first,
			    const struct code_instruction *jump)
{
	enum { REACH = 12, HIGHER = 8 };
	for (const struct code_instruction *at = jump - 1; at > first && jump - at < REACH; at--) {
		if (at->control == CONTROL_ON)
			continue;
		uint32_t compare = word_in(at - 1);
		bool is_check = word_is(word_in(at), 0xff00001f, 0x54000000 | HIGHER) &&
				word_is(compare, 0x7fc0001f, 0x7100001f);
		return is_check ? word_field(compare, 10, 12) + 1 : 0;
	}
	return 0;
}

/* Both compilers load an entry of one, two or four bytes, and add it to the address of a label. */
bool aarch64_find_jump_table(const struct code_instruction *first,
			     const struct code_instruction *jump, struct jump_table *out)
{
	enum { REACH = 8 };
	const struct code_instruction *sum =
		find_setter(first, jump, REACH, 0xff000000, 0x8b000000, word_rn(word_in(jump)));
	uint32_t add = sum ? word_in(sum) : 0;
	const struct code_instruction *load =
		find_setter(first, sum, REACH, 0x3f200c00, 0x38200800, word_rm(add));
	if (!load)
		return false;

	bool extends = add >> 21 & 1;
	*out = (struct jump_table){
		.count = count_cases(first, jump),
		.entry_size = 1U << (word_in(load) >> 30),
		.shift = word_field(add, 10, 3),
		.is_signed = extends ? add >> 15 & 1 : word_in(load) >> 23 & 1,
	};
	return find_address(first, load, word_rn(word_in(load)), &out->addr) &&
	       find_address(first, sum, word_rn(add), &out->base);
}

struct transfer aarch64_call_before(const struct code_reader *code, uint64_t return_addr)
{
	uint64_t addr = return_addr - AARCH64_INSTRUCTION_SIZE;
	uint32_t word = word_at(code, addr);

	if (!word_is_direct_call(word))
		return (struct transfer){.kind = TRANSFER_COMPUTED};
	return (struct transfer){TRANSFER_DIRECT, addr, addr + word_branch_offset(word)};
}

bool aarch64_next_exit(struct bytes code, uint64_t addr, size_t *offset, struct transfer *out)
{
	for (uint32_t previous = 0, word; *offset < code.size; previous = word) {
		struct bytes rest = bytes_slice(code, *offset, code.size - *offset);
		struct flow flow = aarch64_read_flow(rest);

		word = word_of(rest);
		*out = (struct transfer){.kind = TRANSFER_DIRECT, .addr = addr + *offset};
		*offset += flow.size;
		out->target = addr + *offset + flow.offset;
		// A switch adds its table's entry just before it jumps.
		if (word_is_dispatch(word) &&
		    !word_is(previous, 0xff00001f, 0x8b000000 | word_rn(word))) {
			out->kind = TRANSFER_COMPUTED;
			return true;
		}
		if ((flow.kind == FLOW_JUMP || flow.kind == FLOW_BRANCH) &&
		    out->target - addr >= code.size)
			return true;
	}
	return false;
}
