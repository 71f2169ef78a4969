/* A call's result takes the place of its first argument. The kernel shows that argument at the stop
 * on the way out of the call. At any later stop it has forgotten the call, or has restarted it. */
#include "arch/registers.h"

#ifdef __aarch64__

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arch/aarch64/abi.h"
#include "base/cleanup.h"

enum {
	NUMBER = 8,
	DIRECTION = 7, // at a stop in a call, the kernel lends it to say whether that is the exit
};

const uint8_t host_argument_registers[] = {AARCH64_X(0), AARCH64_X(1), AARCH64_X(2),
					   AARCH64_X(3), AARCH64_X(4), AARCH64_X(5)};

const struct arch *host_arch(void)
{
	return &arch_aarch64;
}

/* Only the PMU's samples have the vector length. A program starts with the same as we did. */
void registers_add_likely(struct unwind_registers *registers)
{
	static _Atomic int own_bytes = -1;

	if (own_bytes < 0) {
		int setting = prctl(PR_SVE_GET_VL);
		own_bytes = setting < 0 ? 0 : setting & PR_SVE_VL_LEN_MASK;
	}
	if (!(registers->known >> AARCH64_VG & 1))
		registers->value[AARCH64_VG] = own_bytes / ARCH_WORD_SIZE;
}

static bool get_set(uint32_t tid, long kind, void *out, size_t size)
{
	struct iovec room = {out, size};
	return ptrace(PTRACE_GETREGSET, tid, kind, &room) == 0 && room.iov_len == size;
}

static void put_set(uint32_t tid, long kind, const void *set, size_t size)
{
	ptrace(PTRACE_SETREGSET, tid, kind, &(struct iovec){(void *)set, size});
}

static int get_number(uint32_t tid)
{
	int number;
	return get_set(tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number)) ? number : -1;
}

static uint64_t get_vector_words(uint32_t tid)
{
	struct {
		uint32_t size, most_size;
		uint16_t bytes, most_bytes, flags, reserved;
	} header;
	return getauxval(AT_HWCAP) & HWCAP_SVE && get_set(tid, NT_ARM_SVE, &header, sizeof(header))
		       ? header.bytes / ARCH_WORD_SIZE
		       : 0;
}

static bool read_first_argument(uint32_t tid, uint64_t *out)
{
	char path[32], text[64] = "", *rest;
	snprintf(path, sizeof(path), "/proc/%u/syscall", tid);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0 || strtol(text, &rest, 10) < 0 ||
	    rest == text)
		return false;
	*out = strtoull(rest, NULL, 16);
	return true;
}

bool registers_get(uint32_t tid, register_set *out)
{
	if (!get_set(tid, NT_PRSTATUS, &out->user, sizeof(out->user)))
		return false;
	out->number = get_number(tid);
	out->first_argument = out->user.regs[0];
	out->vector_words = get_vector_words(tid);
	if (out->number >= 0 && out->user.regs[DIRECTION] &&
	    !read_first_argument(tid, &out->first_argument))
		out->number = -1;
	return true;
}

void registers_set(uint32_t tid, const register_set *all)
{
	struct user_regs_struct user = all->user, present;
	int number = (int)all->number;

	if (!get_set(tid, NT_PRSTATUS, &present, sizeof(present)))
		return;
	user.regs[DIRECTION] = present.regs[DIRECTION];
	put_set(tid, NT_PRSTATUS, &user, sizeof(user));
	put_set(tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
}

struct stopped_thread registers_describe(const register_set *all)
{
	struct stopped_thread thread = {.registers.arch = ARCH_AARCH64,
					.syscall = all->number,
					.syscall_result = (long)all->user.regs[0]};
	uint64_t *value = thread.registers.value;

	for (unsigned i = 0; i < COUNT_OF(all->user.regs); i++)
		value[AARCH64_X(i)] = all->user.regs[i];
	value[ARCH_SP] = all->user.sp;
	value[ARCH_PC] = all->user.pc;
	value[AARCH64_VG] = all->vector_words;
	// The unwinder tells a new thread by the result.
	if (all->number >= 0 && all->number != SYS_clone && all->number != AARCH64_CLONE3)
		value[AARCH64_X(0)] = all->first_argument;
	thread.registers.known =
		UNWIND_ALL_REGISTERS & ~(all->vector_words ? 0 : REGISTER_BIT(AARCH64_VG));
	return thread;
}

struct system_call registers_system_call(const register_set *all)
{
	const unsigned long long *regs = all->user.regs;
	return (struct system_call){
		all->number, {all->first_argument, regs[1], regs[2], regs[3], regs[4], regs[5]}};
}

void registers_set_result(register_set *all, long result)
{
	all->user.regs[0] = result;
}

void registers_end_call(register_set *all, long result)
{
	all->user.regs[0] = result;
	all->number = -1;
}

void registers_replace_call(register_set *all, const struct system_call *call)
{
	all->number = call->number;
	all->first_argument = call->arguments[0];
	for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
		all->user.regs[i] = call->arguments[i];
}

void registers_make_call(register_set *all, const struct system_call *call)
{
	registers_replace_call(all, call);
	all->number = -1;
	all->user.regs[NUMBER] = call->number;
	all->user.pc -= HOST_SYSCALL_SIZE;
}

#endif
