#include "arch/x86_64/frame_state.h"

/* An unknown that is never taken for an address. */
static const struct value nothing = {.symbol = UINT16_MAX, .is_loaded = true};

void machine_init(struct frame_state *machine)
{
	*machine =
		(struct frame_state){.next_unknown = FIRST_UNKNOWN, .sp_bound = FRAME_SIZE_EXACT};
	for (unsigned reg = 0; reg < ARCH_PC; reg++)
		machine->registers[reg] = value_at_start(reg);
}

static struct value add(struct value value, int32_t offset)
{
	if (value.is_loaded && offset)
		return nothing;
	return __builtin_add_overflow(value.offset, offset, &value.offset) ? nothing : value;
}

static struct value read_register(const struct frame_state *machine, int reg)
{
	return reg == NO_REGISTER ? nothing : machine->registers[reg];
}

/* The stack pointer always stays an address, so that pushes and pops go on matching. */
static void lose_sp(struct frame_state *machine, enum frame_size_kind bound)
{
	machine->registers[ARCH_SP].symbol = machine->next_unknown++;
	machine->sp_bound = MAX(machine->sp_bound, bound);
}

/* Sets a register to value + offset. */
static void write_sum(struct frame_state *machine, int reg, struct value value, int32_t offset)
{
	if (reg == ARCH_SP && value.is_loaded && value.symbol < ARCH_PC &&
	    !machine->saved_sp.is_loaded) {
		machine->saved_sp = value;
		machine->sp_bound = FRAME_SIZE_DYNAMIC;
		value = (struct value){.symbol = SYMBOL_SAVED_SP};
	}
	value = add(value, offset);
	if (reg == ARCH_SP && value.is_loaded)
		lose_sp(machine, FRAME_SIZE_DYNAMIC);
	else if (reg != NO_REGISTER)
		machine->registers[reg] = value;
}

static void write_register(struct frame_state *machine, int reg, struct value value)
{
	write_sum(machine, reg, value, 0);
}

static unsigned find_store(const struct frame_state *machine, struct value address)
{
	unsigned i = 0;
	while (i < machine->store_count && !value_equal(machine->stores[i].address, address))
		i++;
	return i;
}

struct value machine_load(const struct frame_state *machine, struct value address)
{
	unsigned found = find_store(machine, address);
	if (found < machine->store_count)
		return machine->stores[found].content;

	// Whatever is read from under the first stack pointer has been written since.
	if (address.is_loaded || address.symbol >= FIRST_UNKNOWN ||
	    (address.symbol == ARCH_SP && address.offset < 0))
		return nothing;
	address.is_loaded = true;
	return address;
}

static void forget_store(struct frame_state *machine, struct value address)
{
	unsigned found = find_store(machine, address);
	if (found < machine->store_count)
		machine->stores[found] = machine->stores[--machine->store_count];
}

/* Only what may be a saved register, stack pointer or return address is worth the room. */
static void store(struct frame_state *machine, struct value address, struct value content)
{
	forget_store(machine, address);
	if (content.symbol < FIRST_UNKNOWN && !address.is_loaded &&
	    machine->store_count < MACHINE_MAX_STORES) {
		machine->stores[machine->store_count].address = address;
		machine->stores[machine->store_count++].content = content;
	}
}

static void move_sp(struct frame_state *machine, int32_t bytes)
{
	write_register(machine, ARCH_SP, add(machine->registers[ARCH_SP], bytes));
}

static void pop(struct frame_state *machine, int reg)
{
	struct value content = machine_load(machine, machine->registers[ARCH_SP]);

	forget_store(machine, machine->registers[ARCH_SP]);
	move_sp(machine, ARCH_WORD_SIZE);
	write_register(machine, reg, content);
}

static void clobber(struct frame_state *machine, uint16_t mask)
{
	for (; mask; mask &= mask - 1)
		write_register(machine, __builtin_ctz(mask), nothing);
}

void machine_execute(struct frame_state *machine, const struct instruction *instruction)
{
	struct value from = read_register(machine, instruction->from);
	int32_t sp_offset = machine->registers[ARCH_SP].offset;

	switch (instruction->operation) {
	case OPERATION_COPY:
		write_sum(machine, instruction->to, from, instruction->offset);
		break;
	case OPERATION_LOAD:
		write_register(machine, instruction->to,
			       machine_load(machine, add(from, instruction->offset)));
		break;
	case OPERATION_STORE:
		store(machine, add(read_register(machine, instruction->to), instruction->offset),
		      from);
		break;
	case OPERATION_PUSH:
		move_sp(machine, -ARCH_WORD_SIZE);
		store(machine, machine->registers[ARCH_SP], from);
		break;
	case OPERATION_POP:
		pop(machine, instruction->to);
		break;
	case OPERATION_LEAVE:
		write_register(machine, ARCH_SP, machine->registers[ARCH_FP]);
		pop(machine, ARCH_FP);
		break;
	case OPERATION_ALIGN:
		lose_sp(machine, FRAME_SIZE_ALIGNED);
		break;
	case OPERATION_CALL:
		clobber(machine, machine->calls_keep_registers
					 ? 1U << X86_64_RAX
					 : (uint16_t) ~(ARCH_PRESERVED_MASK | 1U << ARCH_SP));
		machine->has_released = false;
		machine->has_called = true;
		machine->sp_at_call = machine->registers[ARCH_SP];
		break;
	default:
		clobber(machine, instruction->clobbers);
	}
	machine->has_released |= machine->registers[ARCH_SP].offset > sp_offset;
}
