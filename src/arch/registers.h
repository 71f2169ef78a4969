/* What recording needs to know of the CPU that we are built for: the registers and system calls of
 * live threads. Each architecture has it in its host.c, and other_host.c stands in elsewhere. */
#pragma once

#include <elf.h>
#include <sys/user.h>

#include "arch/arch.h"

struct system_call {
	long number; // -1 for none
	uint64_t arguments[6];
};

/* register_set is all that a tracer reads and writes of a thread. */
#if defined(__x86_64__)

#define HOST_ELF_MACHINE EM_X86_64
#define HOST_SYSCALL_SIZE 2 // of the instruction
typedef struct user_regs_struct register_set;

#elif defined(__aarch64__)

#define HOST_ELF_MACHINE EM_AARCH64
#define HOST_SYSCALL_SIZE 4
typedef struct {
	struct user_regs_struct user;
	long number;		 // of the call, or -1
	uint64_t first_argument; // whose register its result takes
	uint64_t vector_words;	 // 0 without SVE
} register_set;

#else

#define HOST_ELF_MACHINE EM_NONE
#define HOST_SYSCALL_SIZE 0
typedef struct {
	char unused;
} register_set;

#endif

/* NULL where we cannot record. */
const struct arch *host_arch(void);

/* Of a thread that we have stopped. False if it is gone, or runs 32-bit code. */
bool registers_get(uint32_t tid, register_set *out);
void registers_set(uint32_t tid, const register_set *all);

/* Which registers hold a call's arguments. */
extern const uint8_t host_argument_registers[6];

/* Gives a register that is not known the value that it most likely has, if there is one. */
void registers_add_likely(struct unwind_registers *registers);

/* What /proc shows of a blocked thread: up to six arguments of its system call, sp and pc. */
void registers_from_syscall(const uint64_t *arguments, size_t count, uint64_t sp, uint64_t pc,
			    struct unwind_registers *out);

/* An argument of the call that a thread is in, or has just returned from. */
uint64_t registers_argument(const struct unwind_registers *thread, unsigned index);

/* Whether a call's first argument outlasts it. If its result takes that register, a sample cannot
 * tell the argument, and a tracer can only if it has followed the thread into the call. */
static inline bool registers_keep_first_argument(void)
{
	return host_argument_registers[0] != host_arch()->result_register;
}

/* Of a thread that is not running. */
struct stopped_thread {
	struct unwind_registers registers;
	bool is_32bit;
	long syscall; // the call that it is in or returning from, or -1
	long syscall_result;
	bool has_faulted; // it is returning from a page fault
};

struct stopped_thread registers_describe(const register_set *all);

/* The call that the thread is entering or leaving. */
struct system_call registers_system_call(const register_set *all);

/* For a thread that is leaving a call. The kernel acts on a result that asks for a restart. */
void registers_set_result(register_set *all, long result);

/* The same for a result that is final, whatever signal comes. */
void registers_end_call(register_set *all, long result);

/* Has a thread that is leaving a call go back, and make this one with the same instruction. */
void registers_make_call(register_set *all, const struct system_call *call);

/* Has a thread that is entering a call make this one instead. */
void registers_replace_call(register_set *all, const struct system_call *call);

/* "read", or NULL for a number that we do not know. */
const char *syscall_name(long number);
