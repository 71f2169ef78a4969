#include "arch/x86_64/encoding.h"
#include "arch/x86_64/parts.h"
#include "base/io/cursor.h"

enum { CALL = 0xe8, INDIRECT = 0xff, CALL_BY_SLOT = 0x15, JUMP_BY_SLOT = 0x25 };
enum { BOUNDS = 0xf2, REX = 0x40, REX_WIDE = 0x48 };

struct transfer x86_64_call_before(const struct code_reader *code, uint64_t return_addr)
{
	struct cursor c = cursor_over(code_read(code, return_addr - 6));
	uint8_t first = cursor_u8(&c), second = cursor_u8(&c);
	if (c.failed) { // a call can begin its segment
		c = cursor_over(code_read(code, return_addr - 5));
		second = cursor_u8(&c);
	}
	uint64_t target = return_addr + (int32_t)cursor_le32(&c);
	if (!c.failed && second == CALL)
		return (struct transfer){TRANSFER_DIRECT, return_addr - 5, target};
	if (!c.failed && first == INDIRECT && second == CALL_BY_SLOT)
		return (struct transfer){TRANSFER_BY_SLOT, return_addr - 6, target};
	return (struct transfer){.kind = TRANSFER_COMPUTED};
}

/* With a table of offsets, a switch adds the table's address just before it jumps. */
static bool adds_registers(struct bytes instruction)
{
	return instruction.size == 3 && (instruction.data[0] & 0xf8) == REX_WIDE &&
	       (instruction.data[1] | 2) == 0x03 && instruction.data[2] >= 0xc0;
}

/* False for a return or a trap, and for the jump of a switch. */
static bool read_indirect_jump(struct bytes instruction, struct bytes previous,
			       struct transfer *out)
{
	enum { BY_INDEX = 0x24, SCALE_AND_BASE = 0xc7, WORDS_FROM_ADDRESS = 0xc5 };
	struct cursor c = cursor_over(instruction);
	uint8_t opcode = cursor_u8(&c);
	while (opcode == BOUNDS || (opcode & 0xf0) == REX)
		opcode = cursor_u8(&c);
	uint8_t operand = cursor_u8(&c);
	if (opcode != INDIRECT)
		return false;
	if (operand == JUMP_BY_SLOT) {
		out->kind = TRANSFER_BY_SLOT;
		out->target = out->addr + instruction.size + (int32_t)cursor_le32(&c);
		return true;
	}
	out->kind = TRANSFER_COMPUTED;
	if (operand == BY_INDEX)
		return (cursor_u8(&c) & SCALE_AND_BASE) != WORDS_FROM_ADDRESS;
	return operand < 0xc0 || !adds_registers(previous);
}

bool x86_64_next_exit(struct bytes code, uint64_t addr, size_t *offset, struct transfer *out)
{
	for (struct bytes previous = {0}, instruction; *offset < code.size;
	     previous = instruction) {
		struct flow flow =
			encoding_read_flow(bytes_slice(code, *offset, code.size - *offset));
		instruction = bytes_slice(code, *offset, flow.size);
		*out = (struct transfer){.kind = TRANSFER_DIRECT, .addr = addr + *offset};
		*offset += flow.size;
		out->target = addr + *offset + flow.offset;
		if (flow.kind == FLOW_END ? read_indirect_jump(instruction, previous, out)
					  : (flow.kind == FLOW_JUMP || flow.kind == FLOW_BRANCH) &&
						    out->target - addr >= code.size)
			return true;
	}
	return false;
}
