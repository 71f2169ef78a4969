#include "arch/syscall_sites.h"

#ifdef __aarch64__

#include "arch/aarch64/parts.h"

enum { FARTHEST_MOVE = 12 * AARCH64_INSTRUCTION_SIZE, NUMBER_REGISTER = 8 };

static uint32_t word_in(struct bytes code, size_t offset)
{
	return word_of(bytes_slice(code, offset, AARCH64_INSTRUCTION_SIZE));
}

static bool is_call_at(struct bytes code, size_t offset)
{
	return word_is(word_in(code, offset), 0xffe0001f, WORD_SVC);
}

bool syscall_site_at(struct bytes code, size_t offset, struct syscall_site *out)
{
	if (offset % AARCH64_INSTRUCTION_SIZE || !is_call_at(code, offset) ||
	    is_call_at(code, offset - AARCH64_INSTRUCTION_SIZE) ||
	    is_call_at(code, offset + AARCH64_INSTRUCTION_SIZE))
		return false;
	*out = (struct syscall_site){.offset = offset, .number = -1};
	for (size_t back = AARCH64_INSTRUCTION_SIZE;
	     back <= MIN(offset, FARTHEST_MOVE) && out->number < 0 && !out->is_shared;
	     back += AARCH64_INSTRUCTION_SIZE) {
		uint32_t word = word_in(code, offset - back);

		out->is_shared = word_is(word, 0x7fe0ffff, 0x2a0003e0 | NUMBER_REGISTER);
		if (word_is(word, 0x7fe0001f, 0x52800000 | NUMBER_REGISTER))
			out->number = word_field(word, 5, 16);
		out->is_certain = out->number >= 0 && back == AARCH64_INSTRUCTION_SIZE;
	}
	return true;
}

bool syscall_site_next(struct bytes code, size_t from, struct syscall_site *out)
{
	for (size_t offset = roundup(from, AARCH64_INSTRUCTION_SIZE); offset < code.size;
	     offset += AARCH64_INSTRUCTION_SIZE)
		if (syscall_site_at(code, offset, out))
			return true;
	return false;
}

/* A call leaves no trace of its address, so only a thread that is still there tells. */
uint64_t syscall_site_latest(const struct unwind_registers *registers)
{
	return registers->value[ARCH_PC] - HOST_SYSCALL_SIZE;
}

long syscall_site_number(const struct unwind_registers *registers)
{
	return (int)registers->value[AARCH64_X(NUMBER_REGISTER)];
}

long syscall_site_last_number(const struct unwind_registers *registers)
{
	return syscall_site_number(registers);
}

/* The kernel single-steps past a breakpoint, and a step over an svc kills the program with SIGTRAP.
 * So none is ever set on one, and an svc that has another for a neighbour is no site. */
uint64_t syscall_site_entry(uint64_t site_addr)
{
	return site_addr - AARCH64_INSTRUCTION_SIZE;
}

#endif
