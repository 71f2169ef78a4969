#include "sampling/ptrace/short_calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "os/procfs.h"

enum {
	ERESTARTNOINTR = 513, // the kernel's own code for "always restart"
	NS_PER_BYTE = 10,     // well above what random numbers, the slowest, take
	LARGEST_TRANSFER = 0x7ffff000,
};

/* /dev/zero, /dev/full, /dev/random and /dev/urandom, from which reading takes nothing away. */
static bool is_endless_source(uint32_t tid, int fd)
{
	char path[64];
	struct stat file;
	snprintf(path, sizeof(path), "/proc/%u/fd/%d", tid, fd);
	return stat(path, &file) == 0 && S_ISCHR(file.st_mode) && major(file.st_rdev) == 1 &&
	       minor(file.st_rdev) >= 5 && minor(file.st_rdev) <= 9;
}

static bool blocks(uint32_t tid, int fd)
{
	char name[32];
	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	SCOPED(buffer_fini) struct buffer buffer = {0};
	return !(procfs_status_number(procfs_read(tid, name, &buffer), "flags:", 8, 0) &
		 O_NONBLOCK);
}

struct error *short_call_mend(struct recorder *recorder, uint32_t tid,
			      const struct stopped_thread *thread, uint64_t *spare_ns)
{
	*spare_ns = 0;
	long call = thread->syscall;
	int fd = (int)syscall_argument(&thread->registers, 0);
	uint64_t asked = MIN(syscall_argument(&thread->registers, call == SYS_getrandom ? 1 : 2),
			     LARGEST_TRANSFER);
	if (thread->is_32bit || thread->syscall_result <= 0 ||
	    (uint64_t)thread->syscall_result >= asked)
		return NULL;
	if (call == SYS_getrandom || (call == SYS_read && is_endless_source(tid, fd))) {
		*spare_ns = asked * NS_PER_BYTE;
		registers_set_syscall_result(tid, -ERESTARTNOINTR);
		return NULL;
	}
	if ((call != SYS_write && call != SYS_sendto) || !blocks(tid, fd))
		return NULL;
	*spare_ns = asked * NS_PER_BYTE;
	return recorder_note(
		recorder, "short-writes", "record where perf_event is allowed",
		"sampling made a blocking write of thread %u return early; a program that does not write the rest has lost data",
		tid);
}
