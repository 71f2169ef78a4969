/* A set-uid program does not get its privileges if it is traced as it is executed. A thread that we
 * seize can be on its way into such an exec, and then is made to execute the file again, untraced.
 *
 * The file may be unreadable, as sudo often is, and then so is the process's memory. So this uses
 * only registers: it borrows the new program's first system call for a few of its own. */
#pragma once

#include "arch/registers.h"

/* Zeroed, none is under way. */
struct exec_repair {
	bool is_needed, has_begun;
	unsigned step;
	register_set first_call; // as it was entered
	uint64_t initial_sp, argument_count;
};

/* At the stop that reports an exec. While `is_needed`, the thread must be followed through its
 * calls. */
void exec_repair_begin(struct exec_repair *repair, uint32_t pid);

/* At each stop on its way into or out of a call. */
void exec_repair_at_call(struct exec_repair *repair, uint32_t pid, bool is_entry);
