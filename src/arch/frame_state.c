#include "arch/frame_state.h"

void frame_state_init(struct frame_state *frame, uint64_t lost_in_call)
{
	*frame = (struct frame_state){.next_unknown = FIRST_UNKNOWN,
				      .sp_bound = FRAME_SIZE_EXACT,
				      .lost_in_call = lost_in_call};
	for (unsigned reg = 0; reg < ARCH_REGISTER_COUNT; reg++)
		frame->registers[reg] = value_at_start(reg);
}

static struct value read_register(const struct frame_state *frame, int reg)
{
	return reg == NO_REGISTER ? value_nothing : frame->registers[reg];
}

/* The stack pointer always stays an address, so that pushes and pops go on matching. */
static void lose_sp(struct frame_state *frame, enum frame_size_kind bound)
{
	frame->registers[ARCH_SP].symbol = frame->next_unknown++;
	frame->sp_bound = MAX(frame->sp_bound, bound);
}

/* Sets a register to value + offset. */
static void write_sum(struct frame_state *frame, int reg, struct value value, int32_t offset)
{
	if (reg == ARCH_SP && value.is_loaded && value.symbol < ARCH_PC &&
	    !frame->saved_sp.is_loaded) {
		frame->saved_sp = value;
		frame->sp_bound = FRAME_SIZE_DYNAMIC;
		value = (struct value){.symbol = SYMBOL_SAVED_SP};
	}
	value = value_add(value, offset);
	if (reg == ARCH_SP && value.is_loaded)
		lose_sp(frame, FRAME_SIZE_DYNAMIC);
	else if (reg != NO_REGISTER)
		frame->registers[reg] = value;
}

static void write_register(struct frame_state *frame, int reg, struct value value)
{
	write_sum(frame, reg, value, 0);
}

static unsigned find_store(const struct frame_state *frame, struct value address)
{
	unsigned i = 0;
	while (i < frame->store_count && !value_equal(frame->stores[i].address, address))
		i++;
	return i;
}

struct value frame_state_load(const struct frame_state *frame, struct value address)
{
	unsigned found = find_store(frame, address);
	if (found < frame->store_count)
		return frame->stores[found].content;

	// Whatever is read from under the first stack pointer has been written since.
	if (address.is_loaded || address.symbol >= FIRST_UNKNOWN ||
	    (address.symbol == ARCH_SP && address.offset < 0 && address.vectors <= 0))
		return value_nothing;
	address.is_loaded = true;
	return address;
}

static void forget_store(struct frame_state *frame, struct value address)
{
	unsigned found = find_store(frame, address);
	if (found < frame->store_count)
		frame->stores[found] = frame->stores[--frame->store_count];
}

/* Only what may be a saved register, stack pointer or return address is worth the room. */
static void store(struct frame_state *frame, struct value address, struct value content)
{
	forget_store(frame, address);
	if (content.symbol < FIRST_UNKNOWN && !address.is_loaded &&
	    frame->store_count < MACHINE_MAX_STORES) {
		frame->stores[frame->store_count].address = address;
		frame->stores[frame->store_count++].content = content;
	}
}

static void move_sp(struct frame_state *frame, int32_t bytes)
{
	write_register(frame, ARCH_SP, value_add(frame->registers[ARCH_SP], bytes));
}

static void pop(struct frame_state *frame, int reg)
{
	struct value content = frame_state_load(frame, frame->registers[ARCH_SP]);

	forget_store(frame, frame->registers[ARCH_SP]);
	move_sp(frame, ARCH_WORD_SIZE);
	write_register(frame, reg, content);
}

static void clobber(struct frame_state *frame, uint64_t mask)
{
	for (; mask; mask &= mask - 1)
		write_register(frame, __builtin_ctzll(mask), value_nothing);
}

static void note_call(struct frame_state *frame)
{
	struct value sp = frame->registers[ARCH_SP];

	if (!frame->call_count || sp.symbol != frame->sp_at_call.symbol ||
	    sp.offset > frame->sp_at_call.offset)
		frame->sp_at_call = sp;
	frame->has_released = false;
	frame->call_count += frame->call_count < UINT8_MAX;
}

bool frame_state_has_frame_pointer(const struct frame_state *frame)
{
	return value_equal(frame_state_load(frame, frame->registers[ARCH_FP]),
			   value_at_start(ARCH_FP));
}

void frame_state_execute(struct frame_state *frame, const struct instruction *instruction)
{
	struct value from = read_register(frame, instruction->from);
	int32_t sp_offset = frame->registers[ARCH_SP].offset;

	switch (instruction->operation) {
	case OPERATION_COPY:
		write_sum(frame, instruction->to, from, instruction->offset);
		break;
	case OPERATION_LOAD:
		write_register(frame, instruction->to,
			       frame_state_load(frame, value_add(from, instruction->offset)));
		if (instruction->to == ARCH_SP && value_equal(from, value_nothing))
			frame->foreign_sp = frame->registers[ARCH_SP].symbol;
		break;
	case OPERATION_STORE:
		store(frame, value_add(read_register(frame, instruction->to), instruction->offset),
		      from);
		break;
	case OPERATION_PUSH:
		move_sp(frame, -ARCH_WORD_SIZE);
		store(frame, frame->registers[ARCH_SP], from);
		break;
	case OPERATION_POP:
		pop(frame, instruction->to);
		break;
	case OPERATION_LEAVE:
		write_register(frame, ARCH_SP, frame->registers[ARCH_FP]);
		pop(frame, ARCH_FP);
		break;
	case OPERATION_ALIGN:
		lose_sp(frame, FRAME_SIZE_ALIGNED);
		break;
	case OPERATION_CALL:
		clobber(frame, frame->lost_in_call);
		note_call(frame);
		break;
	default:
		clobber(frame, instruction->clobbers);
	}
	frame->has_released |= frame->registers[ARCH_SP].offset > sp_offset;
}
