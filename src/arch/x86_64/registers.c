#include <asm/perf_regs.h>

#include "arch/registers.h"
#include "base/macros.h"

// The CPU sets it when an instruction faults, and clears it once that has run.
enum { RESUME_FLAG = 1 << 16 };

#define REGISTER(perf, dwarf, field)                                                          \
	{                                                                                     \
		PERF_REG_X86_##perf, X86_64_##dwarf, offsetof(struct user_regs_struct, field) \
	}

/* In perf's order, which is that of a sample's values. */
static const struct {
	uint8_t perf, dwarf, ptrace_offset;
} registers[ARCH_REGISTER_COUNT] = {
	REGISTER(AX, RAX, rax),	 REGISTER(BX, RBX, rbx),  REGISTER(CX, RCX, rcx),
	REGISTER(DX, RDX, rdx),	 REGISTER(SI, RSI, rsi),  REGISTER(DI, RDI, rdi),
	REGISTER(BP, RBP, rbp),	 REGISTER(SP, RSP, rsp),  REGISTER(IP, RIP, rip),
	REGISTER(R8, R8, r8),	 REGISTER(R9, R9, r9),	  REGISTER(R10, R10, r10),
	REGISTER(R11, R11, r11), REGISTER(R12, R12, r12), REGISTER(R13, R13, r13),
	REGISTER(R14, R14, r14), REGISTER(R15, R15, r15),
};

uint64_t registers_perf_mask(void)
{
	uint64_t mask = 0;
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		mask |= 1ULL << registers[i].perf;
	return mask;
}

void registers_from_perf(struct cursor *c, struct unwind_registers *out)
{
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		out->value[registers[i].dwarf] = cursor_le64(c);
	out->known = UNWIND_ALL_REGISTERS;
}

static const uint8_t argument_holders[] = {X86_64_RDI, X86_64_RSI, X86_64_RDX,
					   X86_64_R10, X86_64_R8,  X86_64_R9};

void registers_from_syscall(const uint64_t *arguments, size_t count, uint64_t sp, uint64_t pc,
			    struct unwind_registers *out)
{
	*out = (struct unwind_registers){{[ARCH_SP] = sp, [ARCH_PC] = pc},
					 1U << ARCH_SP | 1U << ARCH_PC};
	for (size_t i = 0; i < MIN(count, COUNT_OF(argument_holders)); i++) {
		out->value[argument_holders[i]] = arguments[i];
		out->known |= 1U << argument_holders[i];
	}
}

uint64_t registers_argument(const struct unwind_registers *thread, unsigned index)
{
	return thread->value[argument_holders[index]];
}

struct stopped_thread registers_describe(const register_set *all)
{
	struct stopped_thread thread = {.registers.known = UNWIND_ALL_REGISTERS,
					.syscall = (int)all->orig_rax,
					.syscall_result = (long)all->rax};
	thread.has_faulted = thread.syscall < 0 && all->eflags & RESUME_FLAG;
	// A thread that the kernel has just sent back to a call is in none, and rax is no result.
	// The instruction left the address after it in rcx.
	if (all->rip + ARCH_SYSCALL_SIZE == all->rcx)
		thread.syscall = -1;
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		memcpy(&thread.registers.value[registers[i].dwarf],
		       (const char *)all + registers[i].ptrace_offset, sizeof(uint64_t));
	return thread;
}

struct system_call registers_system_call(const register_set *all)
{
	return (struct system_call){(int)all->orig_rax,
				    {all->rdi, all->rsi, all->rdx, all->r10, all->r8, all->r9}};
}

void registers_set_result(register_set *all, long result)
{
	all->rax = result;
}

void registers_end_call(register_set *all, long result)
{
	all->rax = result;
	all->orig_rax = -1;
}

void registers_replace_call(register_set *all, const struct system_call *call)
{
	all->orig_rax = call->number;
	all->rdi = call->arguments[0];
	all->rsi = call->arguments[1];
	all->rdx = call->arguments[2];
	all->r10 = call->arguments[3];
	all->r8 = call->arguments[4];
	all->r9 = call->arguments[5];
}

void registers_make_call(register_set *all, const struct system_call *call)
{
	registers_replace_call(all, call);
	registers_end_call(all, call->number);
	all->rip -= ARCH_SYSCALL_SIZE;
}

const char *syscall_name(long number)
{
	static const char *const names[] = {
#include "syscall_names.inc"
	};
	return number >= 0 && (size_t)number < COUNT_OF(names) ? names[number] : NULL;
}
