#include "sampling/ptrace/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "os/own_process.h"
#include "os/procfs.h"
#include "sampling/ptrace/traced_process.h"

enum { MOST_WAITS = 1 << 16 };

static struct tracer tracer;
static volatile sig_atomic_t has_ticked;

/* PTRACE_SEIZE waits for an exec in that process, which waits for its other threads to be reaped,
 * which only their tracer can do. So a timer does it while we are stuck in that call. */
static void break_deadlock(__attribute__((unused)) int signal)
{
	int saved_errno = errno;
	has_ticked = true;
	SCOPED(vec_fini) pid_list threads = {0};
	if (tracer.seizing_pid && procfs_list_threads(tracer.seizing_pid, &threads))
		vec_each(tid, &threads) {
			siginfo_t info = {0};
			const int flags = WEXITED | WNOHANG | __WALL;
			if (*tid != tracer.seizing_pid &&
			    waitid(P_PID, *tid, &info, flags | WNOWAIT) == 0 && info.si_pid &&
			    info.si_code != CLD_TRAPPED)
				waitid(P_PID, *tid, &info, flags);
		}
	errno = saved_errno;
}

/* An exec ends threads and renames one, and we are not told of all. */
static void forget_vanished_tracees(void)
{
	has_ticked = false;
	id_table_each(struct tracee, tracee, &tracer.tracees)
		if (waitid(P_PID, tracee->tid, &(siginfo_t){0},
			   WEXITED | WNOHANG | WNOWAIT | __WALL))
			traced_process_remove(tracee);
}

static void start_deadlock_timer(void)
{
	sigset_t alarm;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM,
		  &(struct sigaction){.sa_handler = break_deadlock, .sa_flags = SA_RESTART}, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	struct timeval interval = {.tv_usec = 100000};
	setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}

static void remember_wait(const struct tracer_request *request)
{
	// Those of threads that ended unseized would add up.
	if (tracer.waits.entries.count == MOST_WAITS)
		id_table_each(struct tracer_request, wait, &tracer.waits) {
			id_table_remove(&tracer.waits, wait->tid);
			free(wait);
		}
	struct tracer_request *wait =
		id_table_get(&tracer.waits, request->tid)
			?: id_table_add(&tracer.waits, request->tid, sizeof(*wait));
	if (wait)
		*wait = *request;
}

static void take_requests(void)
{
	struct tracer_request request;
	ssize_t size;
	while ((size = recv(tracer.control_fd, &request, sizeof(request), MSG_DONTWAIT)) ==
	       sizeof(request)) {
		struct tracee *tracee = id_table_get(&tracer.tracees, request.tid);
		struct traced_process *process =
			request.kind == REQUEST_STOP || request.kind == REQUEST_FIRST_STOP
				? traced_process_get(&tracer, request.pid)
				: NULL;
		if (process && request.kind == REQUEST_FIRST_STOP)
			traced_process_attach_for_sample(process, request.tid);
		else if (process)
			traced_process_request_stop(process, request.tid, clock_now());
		else if (request.kind == REQUEST_WAITING)
			remember_wait(&request);
		else if (tracee)
			tracee->held_until = 0;
	}
	if (size < 0 && errno == EAGAIN)
		return;
	close(TAKE_FD(tracer.control_fd));
	id_table_each(struct tracee, tracee, &tracer.tracees)
		tracee->held_until = 0;
}

/* For a thread that was attached as it was born, or has taken its process's id in an exec. */
static struct tracee *adopt(uint32_t tid)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	uint32_t pid = procfs_status_number(procfs_read(tid, "status", &buffer), "Tgid:", 10, tid);
	struct traced_process *process = traced_process_get(&tracer, pid);
	return process ? traced_process_add(process, tid) : NULL;
}

static void take_stop(uint32_t tid, int status)
{
	unsigned long former_tid = tid;
	if (status >> 16 == PTRACE_EVENT_EXEC)
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former_tid);
	if (former_tid != tid && id_table_get(&tracer.tracees, former_tid))
		traced_process_remove(id_table_get(&tracer.tracees, former_tid));
	struct tracee *tracee = id_table_get(&tracer.tracees, tid) ?: adopt(tid);
	if (!tracee) {
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
		return;
	}
	uint64_t now = clock_now();
	tracee_take_stop(tracee, tracee->process->pid, status, now);
	traced_process_offer(tracee, now);
}

/* Orphans that we have adopted are reaped here too. */
static void take_stops(struct helper_child *program)
{
	struct launch_report report;
	for (pid_t tid; (tid = wait4(-1, &report.wait_status, WNOHANG | WUNTRACED | __WALL,
				     &report.usage)) > 0;) {
		struct tracee *tracee = id_table_get(&tracer.tracees, tid);
		bool is_stop = WIFSTOPPED(report.wait_status);
		if (is_stop && (tracee || report.wait_status >> 16))
			take_stop(tid, report.wait_status);
		else if (tracee)
			traced_process_remove(tracee);
		if (tid == program->pid && !(is_stop && (tracee || report.wait_status >> 16)))
			parent_helper_report(program, &report);
	}
}

static uint64_t advance_all(void)
{
	uint64_t next = UINT64_MAX;
	id_table_each(struct traced_process, process, &tracer.processes) {
		uint64_t due = traced_process_advance(process, clock_now());
		next = MIN(next, due);
	}
	return next;
}

/* To a program that we guard we stand in the recorder's place, so its signals are for that. */
static void take_signals(int signal_fd, const struct helper_child *program)
{
	struct signalfd_siginfo signals[8];
	ssize_t size = read(signal_fd, signals, sizeof(signals));
	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*signals); i++)
		if (signals[i].ssi_signo == SIGUSR1 && program->pid)
			parent_helper_signal_recorder(program, SIGUSR1);
}

void tracer_serve(int control_fd, struct helper_child *program)
{
	own_process_become_helper("stack-tracer", control_fd, program->report_fd);
	// A helper in another session would orphan a process group that its program makes.
	(void)(program->pid ? setpgid(0, 0) : setsid());
	prctl(PR_SET_CHILD_SUBREAPER, !!program->pid);
	own_process_prepare_to_record();
	start_deadlock_timer();
	sigset_t wanted;
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGUSR1);
	int signal_fd = signalfd(-1, &wanted, SFD_NONBLOCK);
	tracer.control_fd = control_fd;

	for (uint64_t next = UINT64_MAX;
	     tracer.control_fd >= 0 || tracer.processes.entries.count || program->pid;
	     next = advance_all()) {
		struct pollfd watched[] = {{.fd = signal_fd, .events = POLLIN},
					   {.fd = tracer.control_fd, .events = POLLIN}};
		uint64_t now = clock_now();
		struct timespec length = clock_timespec(MIN(next - MIN(next, now), NS_PER_SECOND));
		ppoll(watched, COUNT_OF(watched), &length, NULL);
		if (watched[0].revents)
			take_signals(signal_fd, program);
		if (watched[0].revents || signal_fd < 0)
			take_stops(program);
		if (has_ticked)
			forget_vanished_tracees();
		if (watched[1].revents)
			take_requests();
	}
}

struct error *tracer_start(pid_t *pid, int *control_fd)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "socketpair");
	AUTO(close) int ours = ends[0];
	AUTO(close) int theirs = ends[1];
	*pid = fork();
	if (*pid < 0)
		return error_system(errno, "fork");
	if (*pid == 0) {
		close(ours);
		tracer_serve(theirs, &(struct helper_child){.report_fd = -1});
		_exit(0);
	}
	*control_fd = TAKE_FD(ours);
	return NULL;
}
