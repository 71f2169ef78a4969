#include "sampling/ptrace/exec_repair.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "os/procfs.h"

enum { STEP_COUNT = 8 };

// Of the stack that the kernel sets up, a part that no start-up code reaches, and so is zero.
enum { SCRATCH_DEPTH = 64 << 10 };

static bool may_have_lost_privileges(uint32_t pid)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	if (geteuid() == 0 ||
	    procfs_status_number(procfs_read(pid, "status", &buffer), "NoNewPrivs:", 10, 0))
		return false;
	char path[32];
	struct stat file;
	snprintf(path, sizeof(path), "/proc/%u/exe", pid);
	if (stat(path, &file) != 0)
		return errno == EACCES;
	return ((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
	       ((file.st_mode & S_ISGID) && file.st_gid != getegid()) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

void exec_repair_begin(struct exec_repair *repair, uint32_t pid)
{
	*repair = (struct exec_repair){0};
	SCOPED(buffer_fini) struct buffer words = {0};
	register_set registers;
	if (!may_have_lost_privileges(pid) || !registers_get(pid, &registers) ||
	    !procfs_read(pid, "cmdline", &words))
		return;
	repair->is_needed = true;
	repair->initial_sp = registers_describe(&registers).registers.value[ARCH_SP];
	for (size_t i = 0; i < words.size; i++)
		repair->argument_count += !words.data[i];
}

/* set_robust_list keeps any word, and get_robust_list stores it where it is told. That spells out
 * the link to the program's file, whose path is then read, checked and executed. */
static struct system_call call_of_step(const struct exec_repair *repair)
{
	static const union {
		char text[16];
		uint64_t words[2];
	} link = {"/proc/self/exe"};
	const uint64_t word = ARCH_WORD_SIZE, head_size = sizeof(struct robust_list_head),
		       here = AT_FDCWD;
	uint64_t unused = repair->initial_sp - SCRATCH_DEPTH, name = unused + word,
		 path = name + sizeof(link);
	uint64_t argv = repair->initial_sp + word,
		 envp = argv + (repair->argument_count + 1) * word;
	const struct system_call steps[STEP_COUNT] = {
		{SYS_set_robust_list, {link.words[0], head_size}},
		{SYS_get_robust_list, {0, name, unused}},
		{SYS_set_robust_list, {link.words[1], head_size}},
		{SYS_get_robust_list, {0, name + word, unused}},
		{SYS_set_robust_list, {0, head_size}},
		{SYS_readlinkat, {here, name, path, PATH_MAX}},
		{SYS_faccessat, {here, path, X_OK}},
		{SYS_execve, {path, argv, envp}},
	};
	return steps[repair->step];
}

void exec_repair_at_call(struct exec_repair *repair, uint32_t pid, bool is_entry)
{
	register_set registers;
	// The exec itself has yet to return when the repair begins.
	if (is_entry == repair->has_begun || !registers_get(pid, &registers))
		return;
	if (is_entry) {
		repair->has_begun = true;
		repair->first_call = registers;
		struct system_call call = call_of_step(repair);
		registers_replace_call(&registers, &call);
	} else {
		// If the file is gone, the program goes on as it is.
		bool has_failed = registers_describe(&registers).syscall_result < 0;
		repair->step++;
		struct system_call call = has_failed ? registers_system_call(&repair->first_call)
						     : call_of_step(repair);
		registers = repair->first_call;
		registers_make_call(&registers, &call);
		repair->is_needed = !has_failed && call.number != SYS_execve;
	}
	registers_set(pid, &registers);
}
