#include "arch/syscall_sites.h"

#ifdef __x86_64__

enum { MOVE_TO_EAX = 0xb8, MOVE_SIZE = 5, XOR = 0x31, EAX_WITH_EAX = 0xc0, FARTHEST_MOVE = 24 };

static const uint8_t instruction[HOST_SYSCALL_SIZE] = {0x0f, 0x05};
static const uint8_t load_sixth_argument[] = {0x4c, 0x8b, 0x4c, 0x24}; // mov N(%rsp), %r9

/* The number that an instruction which ends at `end` puts into eax, or -1. */
static long number_before(struct bytes code, size_t end)
{
	const uint8_t *at = code.data + end;
	if (end >= 2 && at[-2] == XOR && at[-1] == EAX_WITH_EAX)
		return 0;
	bool is_move = end >= MOVE_SIZE && at[-MOVE_SIZE] == MOVE_TO_EAX && !at[-2] && !at[-1];
	return is_move ? at[-4] | at[-3] << 8 : -1;
}

bool syscall_site_at(struct bytes code, size_t offset, struct syscall_site *out)
{
	if (code.size < HOST_SYSCALL_SIZE || offset > code.size - HOST_SYSCALL_SIZE ||
	    memcmp(code.data + offset, instruction, HOST_SYSCALL_SIZE) != 0)
		return false;
	*out = (struct syscall_site){.offset = offset, .number = number_before(code, offset)};
	out->is_certain = out->number >= 0;
	size_t near = MIN(offset, FARTHEST_MOVE);
	out->is_shared =
		!out->is_certain && memmem(code.data + offset - near, near, load_sixth_argument,
					   sizeof(load_sixth_argument));
	for (size_t back = 1; out->number < 0 && !out->is_shared && back <= near; back++)
		out->number = number_before(code, offset - back);
	return true;
}

bool syscall_site_next(struct bytes code, size_t from, struct syscall_site *out)
{
	const uint8_t *found = from < code.size ? memmem(code.data + from, code.size - from,
							 instruction, HOST_SYSCALL_SIZE)
						: NULL;
	return found && syscall_site_at(code, found - code.data, out);
}

/* The instruction leaves its return address in rcx. */
uint64_t syscall_site_latest(const struct unwind_registers *registers)
{
	return registers->value[X86_64_RCX] - HOST_SYSCALL_SIZE;
}

long syscall_site_number(const struct unwind_registers *registers)
{
	return (int)registers->value[X86_64_RAX];
}

long syscall_site_last_number(__attribute__((unused)) const struct unwind_registers *registers)
{
	return -1;
}

uint64_t syscall_site_entry(uint64_t site_addr)
{
	return site_addr;
}

#endif
