#include "unwind/walk.h"

#define PAGE_BYTES 4096 // the smallest, of which any other is a multiple

/* Saved registers lie just under the return address, which is read first. */
#define FETCH_LEAD 128

static bool window_holds(const struct walk_window *window, uint64_t runtime_addr)
{
	return runtime_addr - window->addr < window->word_starts;
}

/* Most stacks are short, and a deep one should need few calls, so each fetch is twice the last. */
static bool fetch(struct walk *walk, uint64_t runtime_addr)
{
	const struct unwind_memory *memory = walk->memory;
	uint64_t start = runtime_addr - MIN(runtime_addr % PAGE_BYTES, FETCH_LEAD);
	size_t size =
		memory->fetch(memory->context, start, walk->fetch_buffer, walk->next_fetch_size);

	walk->next_fetch_size = MIN(2 * walk->next_fetch_size, WALK_FETCH_BUFFER_SIZE);
	walk->window = walk_window_over(walk->fetch_buffer, size, start);
	return window_holds(&walk->window, runtime_addr) || walk_stop(walk, STACK_CUT_UNREADABLE);
}

bool walk_move_window(struct walk *walk, uint64_t runtime_addr)
{
	const struct unwind_memory *memory = walk->memory;

	if (runtime_addr < PAGE_BYTES || runtime_addr >> ARCH_ADDRESS_BITS)
		return walk_stop(walk, STACK_CUT_BAD_TABLES);
	walk->window = walk_window_over(memory->window, memory->window_size, memory->window_addr);
	if (window_holds(&walk->window, runtime_addr))
		return true;
	return memory->fetch ? fetch(walk, runtime_addr) : walk_stop(walk, STACK_CUT_COPY_ENDED);
}

/* In an epilogue, GCC's tables go on naming the slots of registers that have been
 * popped. Those lie under the stack pointer, where the kernel's copy does not
 * reach, and the register itself holds the same value. */
static bool recall_popped(struct walk *walk, unsigned number, uint64_t slot, uint64_t *out)
{
	const struct unwind_registers *sampled = walk->sampled;

	if (sampled->value[ARCH_SP] - slot - 1 >= PAGE_BYTES || !(sampled->known >> number & 1))
		return false;
	*out = sampled->value[number];
	walk->assumed_restored = true;
	return true;
}

bool walk_register(struct walk *walk, uint64_t number, uint64_t *out)
{
	const struct walk_registers *registers = &walk->registers;

	if (number == ARCH_SP || number == ARCH_PC) {
		*out = number == ARCH_SP ? walk->sp : walk->pc;
		return true;
	}
	if (number >= ARCH_REGISTER_COUNT || !(registers->known >> number & 1))
		return walk_stop(walk, STACK_CUT_NO_REGISTER);

	uint64_t value = registers->value[number];
	if (registers->saved >> number & 1)
		return walk_read(walk, value, out) || recall_popped(walk, number, value, out);
	*out = value;
	return true;
}

bool walk_follow_offsets(struct walk *walk, const struct unwind_rule *rule)
{
	return walk_step_by_offsets(walk, walk->arch->id, rule);
}
