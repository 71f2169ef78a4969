#include "sampling/ptrace/tracee.h"

#include <errno.h>
#include <limits.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "arch/registers.h"
#include "base/text.h"
#include "os/procfs.h"
#include "sampling/sampler_support.h"

// The kernel's own code for "restart, unless a signal handler runs".
enum { ERESTARTNOHAND = 514 };

static enum tracee_stop_kind classify(uint32_t tid, int status)
{
	int event = status >> 8, signal = status & 0xff;
	if (event == PTRACE_EVENT_EXEC)
		return TRACEE_EXECUTED;
	if (event == PTRACE_EVENT_STOP)
		return signal == SIGTRAP ? TRACEE_INTERRUPTED : TRACEE_JOB_STOPPED;
	siginfo_t info;
	bool from_descriptor = signal == SIGSTOP &&
			       ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
			       info.si_code == POLL_IN;
	return from_descriptor ? TRACEE_TRIGGERED : TRACEE_SIGNALLED;
}

bool tracee_next(struct launch *launch, struct tracee_stop *out)
{
	// Our children belong to the main thread, so this one has only its tracees.
	const int flags = WEXITED | WNOHANG | __WALL | __WNOTHREAD;
	siginfo_t info = {0};
	if (waitid(P_ALL, 0, &info, flags | WNOWAIT) != 0 || !info.si_pid)
		return false;
	*out = (struct tracee_stop){TRACEE_GONE, info.si_pid};
	if (info.si_code == CLD_TRAPPED) {
		out->kind = classify(out->tid, info.si_status);
		out->signal = out->kind == TRACEE_SIGNALLED ? info.si_status : 0;
		// Its id may have changed, and ptrace refuses it until the stop is collected.
		if (out->kind == TRACEE_EXECUTED)
			waitid(P_PID, out->tid, &info, WSTOPPED | WNOHANG | __WALL);
	} else if (info.si_pid == launch->pid && !launch->has_ended) {
		launch_poll(launch);
	} else {
		waitid(P_PID, out->tid, &info, flags);
	}
	return true;
}

bool tracee_restart_call(const struct tracee_stop *stop)
{
	struct stopped_thread thread;
	if (!registers_of_tracee(stop->tid, &thread) || thread.syscall < 0 ||
	    thread.syscall_result != -EINTR)
		return false;
	// A close that was interrupted has closed all the same. It is number 6 on i386.
	if (thread.syscall == (thread.is_32bit ? 6 : SYS_close))
		return false;
	registers_set_syscall_result(stop->tid, -ERESTARTNOHAND);
	return true;
}

void tracee_resume(const struct tracee_stop *stop)
{
	ptrace(PTRACE_CONT, stop->tid, NULL, (long)stop->signal);
}

static bool grants_privileges(const char *path, struct stat *file)
{
	if (geteuid() == 0 || stat(path, file) != 0)
		return false;
	return ((file->st_mode & S_ISUID) && file->st_uid != geteuid()) ||
	       ((file->st_mode & S_ISGID) && file->st_gid != getegid()) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

/* False if the program may have lost privileges for good. */
static bool restore_privileges(uint32_t pid)
{
	char link[32], path[PATH_MAX] = "";
	snprintf(link, sizeof(link), "/proc/%u/exe", pid);
	struct stat running, named;
	if (readlink(link, path, sizeof(path) - 1) < 0)
		return errno != EACCES;
	if (!grants_privileges(link, &running))
		return true;
	AUTO(free) char *in_its_root = text_format("/proc/%u/root%s", pid, path);
	return in_its_root && stat(in_its_root, &named) == 0 && named.st_ino == running.st_ino &&
	       registers_repeat_exec(pid, path);
}

struct error *tracee_release(const struct tracee_stop *stop, struct recorder *recorder)
{
	bool is_harmed = stop->kind == TRACEE_EXECUTED && !restore_privileges(stop->tid);
	ptrace(PTRACE_DETACH, stop->tid, NULL, (long)stop->signal);
	if (!is_harmed)
		return NULL;
	return recorder_note(
		recorder, "privileges-dropped", "record with --sampler copy",
		"process %u was traced as it executed a file that we cannot read; if that is set-uid, it ran without its privileges",
		stop->tid);
}

struct error *tracee_note_refusal(struct recorder *recorder, uint32_t tid, const char *effect,
				  bool *is_lasting)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	uint64_t tracer =
		procfs_status_number(procfs_read(tid, "status", &buffer), "TracerPid:", 10, 0);
	AUTO(error_free) struct error *why = sampler_support_stop(tid);
	struct procfs_stat stat;
	*is_lasting = (why || (tracer && tracer != (uint64_t)gettid())) &&
		      procfs_stat_of(tid, &stat) && !stat.is_exiting;
	if (!*is_lasting)
		return NULL;
	return recorder_note(recorder, "not-traced", "", "%s (%u) could not be traced, so %s: %s",
			     stat.name, tid, effect, why ? why->message : "a debugger has it");
}
