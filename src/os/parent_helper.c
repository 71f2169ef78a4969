#include "os/parent_helper.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"

void launch_ward_signal_recorder(const struct launch_ward *ward, int signal)
{
	if (getppid() == ward->recorder)
		kill(ward->recorder, signal);
}

void launch_ward_report(struct launch_ward *ward, const struct launch_report *report)
{
	send(ward->report_fd, report, sizeof(*report), MSG_DONTWAIT | MSG_NOSIGNAL);
	launch_ward_signal_recorder(ward, SIGCHLD);
	if (!WIFSTOPPED(report->wait_status))
		ward->pid = 0;
}

/* Returns only in the program's process. The first report is that one's id. */
static void become_guardian(launch_guardian *guardian, int control_fd, int report_fd,
			    pid_t recorder)
{
	struct launch_ward ward = {.pid = fork(), .recorder = recorder, .report_fd = report_fd};
	if (ward.pid == 0)
		return;
	if (ward.pid > 0 && send(report_fd, &ward.pid, sizeof(ward.pid), MSG_NOSIGNAL) > 0)
		guardian(control_fd, &ward);
	_exit(0);
}

pid_t guardian_fork(launch_guardian *guardian, pid_t *guardian_pid, int *control_fd, int *report_fd)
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
	*guardian_pid = fork();
	if (*guardian_pid == 0) {
		become_guardian(guardian, their_control, reports[1], recorder);
		return 0;
	}
	close(reports[1]);
	if (*guardian_pid < 0 ||
	    recv(our_reports, &program, sizeof(program), 0) != sizeof(program)) {
		errno = EAGAIN;
		return -1;
	}
	*control_fd = TAKE_FD(our_control);
	*report_fd = TAKE_FD(our_reports);
	return program;
}
