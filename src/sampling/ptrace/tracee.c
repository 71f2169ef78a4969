#include "sampling/ptrace/tracee.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "os/schedstat.h"

enum { STOP_AT_CALL = SIGTRAP | 0x80 };

bool tracee_seize(uint32_t tid)
{
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE;
	if (tracee_must_stay_traced())
		options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	return ptrace(PTRACE_SEIZE, tid, NULL, options) == 0;
}

void tracee_interrupt(struct tracee *tracee)
{
	ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
	tracee->state = TRACEE_STOPPING;
}

/* Untraced, the thread would never have seen such a signal. */
static bool is_ignored(uint32_t tid, int signal)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(tid, "status", &buffer);
	uint64_t bit = UINT64_C(1) << (signal - 1);
	bool is_ignored_by_default =
		signal == SIGCHLD || signal == SIGWINCH || signal == SIGURG || signal == SIGCONT;
	return procfs_status_number(status, "SigIgn:", 16, 0) & bit ||
	       (is_ignored_by_default && !(procfs_status_number(status, "SigCgt:", 16, 0) & bit));
}

static uint64_t count_runs(struct thread_file *schedstat)
{
	struct schedstat now;
	return schedstat_read(schedstat, &now) ? now.runs : UINT64_MAX;
}

void tracee_interrupt_wait(struct tracee *tracee, uint32_t pid, uint64_t since, uint64_t runs)
{
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(pid, tracee->tid, "schedstat");
	// Nothing may come between these two, or the thread could wake and begin another wait.
	bool is_same_wait = count_runs(&file) == runs;
	tracee_interrupt(tracee);
	tracee->call.interrupted_at = clock_now();
	tracee->call.began_at = is_same_wait ? since : 0;
	tracee->runs_when_blocked = is_same_wait ? runs : 0;
}

/* Coming to this stop took one run. After more, the wait is not the one that we were told of. */
static void check_wait_is_the_same(struct tracee *tracee, uint32_t pid)
{
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(pid, tracee->tid, "schedstat");
	if (count_runs(&file) > tracee->runs_when_blocked + 1)
		tracee->call.began_at = 0;
	tracee->runs_when_blocked = 0;
}

void tracee_take_stop(struct tracee *tracee, uint32_t pid, int status, uint64_t now)
{
	int event = status >> 16, signal = WSTOPSIG(status);
	bool is_at_call = signal == STOP_AT_CALL,
	     is_within_call = event && event != PTRACE_EVENT_STOP;
	tracee->state = TRACEE_STOPPED;
	tracee->is_at_entry = is_at_call && !tracee->is_in_call;
	tracee->is_in_call = tracee->is_at_entry || is_within_call;
	tracee->is_job_stopped = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
	tracee->signal = event || is_at_call ? 0 : signal;

	register_set registers;
	tracee->has_registers =
		event != PTRACE_EVENT_EXEC && registers_get(tracee->tid, &registers);
	if (tracee->has_registers) {
		tracee->thread = registers_describe(&registers);
		tracee->first_argument = registers_system_call(&registers).arguments[0];
	}
	if (tracee->runs_when_blocked)
		check_wait_is_the_same(tracee, pid);

	if (event == PTRACE_EVENT_EXEC) {
		tracee->call = (struct call_repair){0};
		exec_repair_begin(&tracee->exec, pid);
	} else if (tracee->exec.is_needed) {
		if (is_at_call)
			exec_repair_at_call(&tracee->exec, pid, tracee->is_at_entry);
	} else if (tracee->is_in_call) {
		tracee->call.began_at = tracee->call.began_at ?: now;
	} else if (tracee->has_registers &&
		   call_repair_at_stop(&tracee->call, tracee->tid, &registers, now) && is_at_call) {
		ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
	}
	if (tracee->call.state != CALL_LEFT_ALONE &&
	    (tracee->is_job_stopped ||
	     (tracee->signal && !is_ignored(tracee->tid, tracee->signal))))
		call_repair_give_up(&tracee->call, tracee->tid);
}

/* Detaching wakes a thread as a signal does, which would cut a call that it is about to make. */
bool tracee_needs_tracer(const struct tracee *tracee, uint64_t now)
{
	return (tracee->state == TRACEE_STOPPED && tracee->is_at_entry) || tracee->exec.is_needed ||
	       call_repair_needs_tracer(&tracee->call, now);
}

bool tracee_starts_own_tracer(const struct tracee *tracee)
{
	return tracee->state == TRACEE_STOPPED && tracee->is_at_entry && tracee->has_registers &&
	       tracee->thread.syscall == SYS_clone && tracee->first_argument & CLONE_UNTRACED;
}

void tracee_follow(struct tracee *tracee)
{
	// A job stop goes on until it is ended, and then we hear of the thread again.
	if (tracee->is_job_stopped)
		ptrace(PTRACE_LISTEN, tracee->tid, NULL, NULL);
	else
		ptrace(PTRACE_SYSCALL, tracee->tid, NULL, (long)tracee->signal);
	tracee->state = TRACEE_FOLLOWED;
}

void tracee_detach(const struct tracee *tracee)
{
	ptrace(PTRACE_DETACH, tracee->tid, NULL, (long)tracee->signal);
}
