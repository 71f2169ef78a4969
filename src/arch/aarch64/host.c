/* A tracer sees less here than on x86-64. A call's result takes the place of its first argument.
 * And on the way to a signal, which is where an interrupt stops a thread, the kernel has already
 * forgotten the call, or sent the thread back to it. This file works out what is missing. */
#include "arch/registers.h"

#ifdef __aarch64__

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arch/aarch64/encoding.h"
#include "base/cleanup.h"

enum {
	NUMBER = 8,
	DIRECTION = 7, // at a stop in a call, the kernel lends it to say whether that is the exit
	LARGEST_SIGNAL_FRAME = 16 << 10,
};

const uint8_t host_argument_registers[] = {AARCH64_X(0), AARCH64_X(1), AARCH64_X(2),
					   AARCH64_X(3), AARCH64_X(4), AARCH64_X(5)};

const struct arch *host_arch(void)
{
	return &arch_aarch64;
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

static void put_number(uint32_t tid, int number)
{
	put_set(tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
}

static bool read_memory(uint32_t tid, uint64_t runtime_addr, void *out, size_t size)
{
	struct iovec local = {out, size}, remote = {(void *)runtime_addr, size};
	return process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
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

/* The kernel keeps it until the next call, and shows it while it takes the thread to be in one. */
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

/* A return from a handler also ends after the instruction, but then the kernel has that return's
 * argument. The signal's frame is still under the stack, unless the handler had another. */
static bool may_follow_handler(uint32_t tid, const struct user_regs_struct *user)
{
	enum { STEP = 4096 }; // no page is smaller, and the stack may end before the last
	const uint64_t saved[] = {user->regs[CODE_LR], user->sp, user->pc};
	uint8_t under[LARGEST_SIGNAL_FRAME];

	for (size_t size = sizeof(under); size; size -= STEP)
		if (read_memory(tid, user->sp - size, under, size))
			return memmem(under, size, saved, sizeof(saved));
	return false;
}

static void find_forgotten_call(uint32_t tid, register_set *all)
{
	struct user_regs_struct *user = &all->user;
	int number = (int)user->regs[NUMBER];
	uint32_t code[2];

	if (number < 0 || !read_memory(tid, user->pc - HOST_SYSCALL_SIZE, code, sizeof(code)))
		return;
	if (code[1] == WORD_SVC) {
		user->pc += HOST_SYSCALL_SIZE;
		user->regs[0] = -ERESTARTNOINTR;
		all->number = number;
	} else if (code[0] == WORD_SVC && !may_follow_handler(tid, user)) {
		put_number(tid, number);
		all->number = read_first_argument(tid, &all->first_argument) ? number : -1;
		put_number(tid, -1);
	}
}

bool registers_get(uint32_t tid, bool is_at_call, register_set *out)
{
	if (!get_set(tid, NT_PRSTATUS, &out->user, sizeof(out->user)))
		return false;
	out->number = is_at_call ? get_number(tid) : -1;
	out->first_argument = out->user.regs[0];
	out->vector_words = get_vector_words(tid);
	if (!is_at_call)
		find_forgotten_call(tid, out);
	else if (out->number >= 0 && out->user.regs[DIRECTION] &&
		 !read_first_argument(tid, &out->first_argument))
		out->number = -1;
	return true;
}

bool registers_set(uint32_t tid, const register_set *all)
{
	struct user_regs_struct user = all->user, present;
	bool is_in_call = get_number(tid) >= 0;
	bool must_send_back =
		!is_in_call && all->number >= 0 && result_asks_for_restart((long)user.regs[0]);

	if (!get_set(tid, NT_PRSTATUS, &present, sizeof(present)))
		return true;
	user.regs[DIRECTION] = present.regs[DIRECTION];
	if (must_send_back) {
		user.regs[0] = all->first_argument;
		user.pc -= HOST_SYSCALL_SIZE;
	}
	put_set(tid, NT_PRSTATUS, &user, sizeof(user));
	if (is_in_call)
		put_number(tid, (int)all->number);
	return !must_send_back;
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
