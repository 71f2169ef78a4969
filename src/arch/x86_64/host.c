#include "arch/registers.h"

#ifdef __x86_64__

#include <sys/ptrace.h>
#include <sys/uio.h>

// The CPU sets it when an instruction faults, and clears it once that has run.
enum { RESUME_FLAG = 1 << 16 };

const uint8_t host_argument_registers[] = {X86_64_RDI, X86_64_RSI, X86_64_RDX,
					   X86_64_R10, X86_64_R8,  X86_64_R9};

const struct arch *host_arch(void)
{
	return &arch_x86_64;
}

void registers_add_likely(__attribute__((unused)) struct unwind_registers *registers)
{
}

bool registers_get(uint32_t tid, register_set *out)
{
	struct iovec room = {out, sizeof(*out)};
	return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &room) == 0 &&
	       room.iov_len == sizeof(*out);
}

void registers_set(uint32_t tid, const register_set *all)
{
	ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){(void *)all, sizeof(*all)});
}

struct stopped_thread registers_describe(const register_set *all)
{
	struct stopped_thread thread = {
		.registers = {.value = {all->rax, all->rdx, all->rcx, all->rbx, all->rsi, all->rdi,
					all->rbp, all->rsp, all->r8, all->r9, all->r10, all->r11,
					all->r12, all->r13, all->r14, all->r15, all->rip},
			      .known = REGISTER_BIT(X86_64_REGISTER_COUNT) - 1,
			      .arch = ARCH_X86_64},

		.syscall = (int)all->orig_rax,
		.syscall_result = (long)all->rax,
	};
	thread.has_faulted = thread.syscall < 0 && all->eflags & RESUME_FLAG;
	// A thread that the kernel has just sent back to a call is in none, and rax is no result.
	// The instruction left the address after it in rcx.
	if (all->rip + HOST_SYSCALL_SIZE == all->rcx)
		thread.syscall = -1;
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
	all->rip -= HOST_SYSCALL_SIZE;
}

#endif
