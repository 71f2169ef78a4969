/* Finds the instructions that make system calls, in code and from registers. */
#pragma once

#include "arch/registers.h"

struct syscall_site {
	size_t offset; // of the instruction
	long number;   // of the call that it seems to make, or -1
	bool is_certain;
	bool is_shared; // it seems to make whichever call its function is asked for
};

/* Describes the site at an offset of the code. False if those are not the instruction's bytes. */
bool syscall_site_at(struct bytes code, size_t offset, struct syscall_site *out);

/* The first from an offset on. It goes by the bytes alone, and so may lie inside another
 * instruction. */
bool syscall_site_next(struct bytes code, size_t from, struct syscall_site *out);

/* Where a thread may have made its latest call. It did not if there is no site. */
uint64_t syscall_site_latest(const struct unwind_registers *registers);

/* Where a breakpoint tells that a thread is about to make the site's call. */
uint64_t syscall_site_entry(uint64_t site_addr);

/* For a thread that is about to run a site's instruction. */
long syscall_site_number(const struct unwind_registers *registers);

/* The same for one that has just run it, or -1 if the number is gone by then. */
long syscall_site_last_number(const struct unwind_registers *registers);
