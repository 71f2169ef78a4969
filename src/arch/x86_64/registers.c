#include <asm/perf_regs.h>
#include <limits.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "arch/registers.h"
#include "base/macros.h"

enum { CODE_SEGMENT_32_BIT = 0x23 };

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

uint64_t syscall_argument(const struct unwind_registers *all, unsigned number)
{
	return all->value[argument_holders[number]];
}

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

bool registers_of_tracee(uint32_t tid, struct stopped_thread *out)
{
	struct user_regs_struct raw;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &raw) != 0)
		return false;
	*out = (struct stopped_thread){.registers.known = UNWIND_ALL_REGISTERS,
				       .is_32bit = raw.cs == CODE_SEGMENT_32_BIT,
				       .syscall = (int)raw.orig_rax,
				       .syscall_result = (long)raw.rax};
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		memcpy(&out->registers.value[registers[i].dwarf],
		       (char *)&raw + registers[i].ptrace_offset, sizeof(uint64_t));
	return true;
}

void registers_set_syscall_result(uint32_t tid, long result)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), result);
}

bool registers_repeat_exec(uint32_t tid, const char *path)
{
	// push $59; pop %rax; syscall; ud2. It lands in an image that is about to be replaced.
	static const uint8_t code[sizeof(long)] = {0x6a, SYS_execve, 0x58, 0x0f, 0x05, 0x0f, 0x0b};
	struct user_regs_struct raw;
	uint64_t argc;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &raw) != 0 || raw.cs == CODE_SEGMENT_32_BIT ||
	    (argc = ptrace(PTRACE_PEEKDATA, tid, raw.rsp, NULL)) == UINT64_MAX)
		return false;
	raw.rdi = raw.rsp - 2 * PATH_MAX;
	raw.rsi = raw.rsp + sizeof(argc);
	raw.rdx = raw.rsi + (argc + 1) * sizeof(char *);
	struct iovec local = {(void *)path, strlen(path) + 1},
		     remote = {(void *)raw.rdi, local.iov_len};
	long word;
	memcpy(&word, code, sizeof(word));
	if (process_vm_writev(tid, &local, 1, &remote, 1, 0) < 0 ||
	    ptrace(PTRACE_POKETEXT, tid, raw.rip, word) != 0)
		return false;
	return ptrace(PTRACE_SETREGS, tid, NULL, &raw) == 0;
}

const char *syscall_name(long number)
{
	static const char *const names[] = {
#include "syscall_names.inc"
	};
	return number >= 0 && (size_t)number < COUNT_OF(names) ? names[number] : NULL;
}
