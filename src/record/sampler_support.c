#include "record/sampler_support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>

#include "events/perf_open.h"
#include "record/procfs.h"

static struct error *not_ours(int errnum, uint32_t pid)
{
	return error_advise(error_system(errnum, "process %u", pid),
			    "only your own processes can be recorded, and none that is set-uid");
}

struct error *sampler_support_process(uint32_t pid)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	uint32_t leader = procfs_status_number(procfs_read(pid, "status", &buffer), "Tgid:", 10, 0);
	if (!procfs_is_alive(pid) || pid == (uint32_t)getpid())
		return error_new(ERROR_NOT_FOUND, "there is no process %u", pid);
	if (leader != pid)
		return error_new(ERROR_NOT_FOUND,
				 "%u is a thread; attach to its process with -p %u", pid, leader);
	AUTO(close) int fd = procfs_open(pid, "maps", O_RDONLY);
	return fd < 0 ? not_ours(errno, pid) : NULL;
}

struct error *sampler_support_copy(void)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_CPU_CLOCK);
	attr.disabled = 1;
	AUTO(close) int fd = perf_event_open_on(&attr, 0, -1);
	return fd < 0 ? perf_event_refusal(errno) : NULL;
}

static struct error *filtered(const char *call)
{
	return error_advise(
		error_system(errno, "%s", call),
		"it needs a seccomp profile that allows the call (in Docker, --cap-add SYS_PTRACE)");
}

struct error *sampler_support_wall(uint32_t pid)
{
	char self[16] = "", probe = 0;
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid())
		return error_new(ERROR_OTHER,
				 "/proc is not that of our PID namespace; mount it anew");
	if (!procfs_read_memory(getpid(), (uintptr_t)&probe, &probe, 1))
		return filtered("process_vm_readv");

	// Opening a process's memory passes the same checks as attaching to it.
	AUTO(close) int fd = pid ? procfs_open(pid, "mem", O_RDONLY) : -1;
	int errnum = errno;
	if (fd >= 0 || (pid && errnum == ESRCH))
		return NULL;
	long scope = procfs_setting("/proc/sys/kernel/yama/ptrace_scope", 0);
	long highest_scope = geteuid() == 0 ? 2 : !pid;
	if (scope > highest_scope)
		return error_new(
			ERROR_OTHER,
			"ptrace is restricted; it needs 'sysctl kernel.yama.ptrace_scope=%ld', which is now %ld",
			highest_scope, scope);
	return pid ? not_ours(errnum, pid) : NULL;
}

struct error *sampler_support_stop(uint32_t pid)
{
	// No process has the id 0, so any other answer comes from a filter.
	if (ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH)
		return filtered("ptrace");
	return sampler_support_wall(pid);
}
