/* What recording needs to know of the CPU: registers and system calls. */
#pragma once

#include <sys/user.h>

#include "arch/abi.h"
#include "base/io/cursor.h"

/* For perf_event_attr.sample_regs_user. */
uint64_t registers_perf_mask(void);

void registers_from_perf(struct cursor *c, struct unwind_registers *out);

/* What /proc shows of a blocked thread: up to six arguments of its system call, sp and pc. */
void registers_from_syscall(const uint64_t *arguments, size_t count, uint64_t sp, uint64_t pc,
			    struct unwind_registers *out);

/* An argument of the call that a thread is in, or has just returned from. */
uint64_t registers_argument(const struct unwind_registers *thread, unsigned index);

/* Of a thread that is not running. */
struct stopped_thread {
	struct unwind_registers registers;
	bool is_32bit;
	long syscall; // the call that it is in or returning from, or -1
	long syscall_result;
	bool has_faulted; // it is returning from a page fault
};

/* All of a thread's general registers, as the kernel lays them out for a tracer. */
typedef struct user_regs_struct register_set;

struct stopped_thread registers_describe(const register_set *all);

struct system_call {
	long number; // -1 for none
	uint64_t arguments[6];
};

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
