#include "os/parent_helper.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"

void parent_helper_signal_recorder(const struct helper_child *program, int signal)
{
	if (getppid() == program->recorder)
		kill(program->recorder, signal);
}

void parent_helper_report(struct helper_child *program, const struct launch_report *report)
{
	send(program->report_fd, report, sizeof(*report), MSG_DONTWAIT | MSG_NOSIGNAL);
	parent_helper_signal_recorder(program, SIGCHLD);
	if (!WIFSTOPPED(report->wait_status))
		program->pid = 0;
}

/* Returns only in the program's process. The first report is that one's id. */
static void become_parent_helper(parent_helper_main *parent_helper, int control_fd, int report_fd,
				 pid_t recorder)
{
	struct helper_child program = {.pid = fork(), .recorder = recorder, .report_fd = report_fd};
	if (program.pid == 0)
		return;
	if (program.pid > 0 && send(report_fd, &program.pid, sizeof(program.pid), MSG_NOSIGNAL) > 0)
		parent_helper(control_fd, &program);
	_exit(0);
}

pid_t parent_helper_fork(parent_helper_main *parent_helper, pid_t *parent_helper_pid,
			 int *control_fd, int *report_fd)
{
	int control[2], reports[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) != 0)
		return -1;
	AUTO(close) int our_control = control[0];
	AUTO(close) int their_control = control[1];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, reports) != 0)
		return -1;
	AUTO(close) int our_reports = reports[0];
	pid_t recorder = getpid(), program = -1;
	*parent_helper_pid = fork();
	if (*parent_helper_pid == 0) {
		become_parent_helper(parent_helper, their_control, reports[1], recorder);
		return 0;
	}
	close(reports[1]);
	if (*parent_helper_pid < 0 ||
	    recv(our_reports, &program, sizeof(program), 0) != sizeof(program)) {
		errno = EAGAIN;
		return -1;
	}
	*control_fd = TAKE_FD(our_control);
	*report_fd = TAKE_FD(our_reports);
	return program;
}
