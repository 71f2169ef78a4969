#include "sampling/ptrace/tracer_thread.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "os/procfs.h"

struct job {
	struct error *(*work)(void *context);
	void *context;
	pid_t tid;
};

// The process of which a thread is being seized, or 0.
static _Atomic uint32_t seizing;

bool tracer_thread_seize(uint32_t pid, uint32_t tid)
{
	seizing = pid;
	bool is_seized = ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACEEXEC) == 0;
	seizing = 0;
	return is_seized;
}

/* PTRACE_SEIZE waits for an exec in that process, which waits for its other threads
 * to be reaped, which only their tracer's process can do. */
static void break_deadlock(void)
{
	uint32_t pid = seizing;
	SCOPED(vec_fini) pid_list threads = {0};
	if (!pid || !procfs_list_threads(pid, &threads))
		return;
	vec_each(tid, &threads) {
		siginfo_t info = {0};
		if (*tid != pid &&
		    waitid(P_PID, *tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
		    info.si_pid && info.si_code != CLD_TRAPPED)
			waitid(P_PID, *tid, &info, WEXITED | WNOHANG | __WALL);
	}
}

static void *run_job(void *argument)
{
	struct job *job = argument;
	job->tid = gettid();
	return job->work(job->context);
}

static struct timespec soon(void)
{
	return clock_timespec(clock_read(CLOCK_REALTIME) + 100 * NS_PER_MS);
}

struct error *tracer_thread_run(struct error *(*work)(void *context), void *context)
{
	struct job job = {work, context};
	pthread_t thread;
	int errnum = pthread_create(&thread, NULL, run_job, &job);
	if (errnum)
		return error_advise(error_system(errnum, "starting the recorder's thread"),
				    "it needs more memory or a higher 'ulimit -u'");
	void *result;
	for (struct timespec until = soon(); pthread_timedjoin_np(thread, &result, &until);
	     until = soon())
		break_deadlock();
	// A join returns a moment before the kernel lets go of the tracees.
	while (tgkill(getpid(), job.tid, 0) == 0)
		clock_sleep(10 * NS_PER_US);
	return result;
}
