#include "sampling/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ptrace.h>

#include "arch/registers.h"
#include "events/perf_open.h"
#include "os/procfs.h"
#include "os/schedstat.h"

struct error *permission_for_recording(void)
{
	return host_arch() ? NULL
			   : error_new(ERROR_UNSUPPORTED,
				       "Sonde cannot record on this CPU, but only on x86-64 and "
				       "AArch64; record with perf, and report on its file");
}

struct error *permission_for_copy(void)
{
	TRY(permission_for_recording());
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_CPU_CLOCK);
	int errnum = perf_event_probe(&attr, 0);
	return errnum ? perf_event_refusal(errnum) : NULL;
}

struct error *permission_for_whole_system(void)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_DUMMY);
	AUTO(close) int fd = perf_event_open_on_cpu(&attr, -1, sched_getcpu());
	int errnum = errno;
	if (fd >= 0)
		return NULL;
	if ((errnum != EACCES && errnum != EPERM) || perf_event_paranoid() <= 0)
		return perf_event_refusal(errnum);
	return error_new(ERROR_OTHER,
			 "--all and --cgroup need root, the capability CAP_PERFMON, or "
			 "'sysctl kernel.perf_event_paranoid=0', which is now %ld; "
			 "-p PID records your own processes without",
			 perf_event_paranoid());
}

static long yama_scope(void)
{
	return procfs_setting("/proc/sys/kernel/yama/ptrace_scope", 0);
}

bool permission_needs_ancestor(void)
{
	return yama_scope() == 1;
}

static struct error *filtered(const char *call)
{
	return error_advise(
		error_system(errno, "%s", call),
		"it needs a seccomp profile that allows the call (in Docker, --cap-add SYS_PTRACE)");
}

static bool descends_from_us(uint32_t pid)
{
	struct procfs_stat stat = {.parent_pid = pid};
	while (stat.parent_pid != (uint32_t)getpid())
		if (!procfs_stat_of(stat.parent_pid, &stat))
			return false;
	return true;
}

struct error *permission_for_memory(uint32_t pid)
{
	TRY(permission_for_recording());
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
	if (pid && errnum != EACCES && errnum != EPERM)
		return process_access_refusal(errnum, pid);
	long scope = yama_scope();
	long highest_scope = geteuid() == 0 ? 2 : !pid || descends_from_us(pid);
	if (scope > highest_scope)
		return error_new(
			ERROR_OTHER,
			"ptrace is restricted; it needs 'sysctl kernel.yama.ptrace_scope=%ld', which is now %ld%s",
			highest_scope, scope,
			scope > 2 ? " and can only be lowered by a reboot" : "");
	return pid ? process_access_refusal(errnum, pid) : NULL;
}

struct error *permission_for_stop(uint32_t pid)
{
	// No process has the id 0, so any other answer comes from a filter.
	if (ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH)
		return filtered("ptrace");
	return permission_for_memory(pid);
}

/* An older kernel that does not keep the figures may still have the file, with zeros. */
static struct error *check_scheduler_figures(void)
{
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(getpid(), gettid(), "schedstat");
	struct schedstat own = {0};
	if (!schedstat_read(&file, &own) && errno != ENOENT)
		return process_access_explain(error_system(errno, "/proc/self/schedstat"));
	return own.runs
		       ? NULL
		       : error_new(
				 ERROR_UNSUPPORTED,
				 "/proc/PID/schedstat is missing or empty; it needs a kernel with CONFIG_SCHEDSTATS");
}

struct error *permission_for_polling(uint32_t pid)
{
	return permission_for_stop(pid) ?: check_scheduler_figures();
}

struct error *permission_for_wall(uint32_t pid)
{
	return permission_for_memory(pid) ?: check_scheduler_figures();
}

mode_t permission_umask(const struct record_options *options)
{
	bool is_secret = options->is_whole_system || options->pids.count || options->rotate_ns ||
			 perf_event_is_privileged();
	return is_secret ? 077 : 0;
}
