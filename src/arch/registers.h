/* What recording needs to know of the CPU: registers and system calls. */
#pragma once

#include "arch/abi.h"
#include "base/cursor.h"

/* For perf_event_attr.sample_regs_user. */
uint64_t registers_perf_mask(void);

void registers_from_perf(struct cursor *c, struct unwind_registers *out);

/* What /proc shows of a blocked thread: up to six arguments of its system call, sp and pc. */
void registers_from_syscall(const uint64_t *arguments, size_t count, uint64_t sp, uint64_t pc,
			    struct unwind_registers *out);

/* The first is number 0. */
uint64_t syscall_argument(const struct unwind_registers *all, unsigned number);

/* Of a thread in a ptrace stop. */
struct stopped_thread {
	struct unwind_registers registers;
	bool is_32bit;
	long syscall; // the call that it is in or returning from, or -1
	long syscall_result;
};

bool registers_of_tracee(uint32_t tid, struct stopped_thread *out);
void registers_set_syscall_result(uint32_t tid, long result);

/* Makes a thread that is stopped at the end of an exec do it again, with the same
 * arguments and environment and the file at `path`, as soon as it runs. */
bool registers_repeat_exec(uint32_t tid, const char *path);

/* "read", or NULL for a number that we do not know. */
const char *syscall_name(long number);
