#include "os/launcher.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "os/foreground.h"
#include "os/procfs.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128 };

// No signal says that a process has changed its group.
enum { GROUP_WATCH_MS = 100 };

__attribute__((noreturn)) static void become_program(int channel_fd, char *const *command,
						     const struct signal_relay *relay)
{
	// The end of the input says to go, so the program runs also if the recorder is killed.
	char nothing;
	(void)!read(channel_fd, &nothing, 1);
	signal_relay_restore(relay);
	execvp(command[0], command);
	int errnum = errno;
	send(channel_fd, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(errnum == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

struct error *launch_prepare(struct launch *launch, char *const *command,
			     const struct signal_relay *relay)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "socketpair");
	AUTO(close) int ours = ends[0];
	AUTO(close) int theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_system(errno, "fork");
	if (pid == 0) {
		close(ours);
		become_program(theirs, command, relay);
	}
	log_at(LOG_STEPS, "process %d waits to run %s", pid, command[0]);
	*launch = (struct launch){.pid = pid,
				  .name = command[0],
				  .channel_fd = TAKE_FD(ours),
				  .may_take_foreground = foreground_may_be_lent()};
	return NULL;
}

static void reap(struct launch *launch)
{
	TEMP_FAILURE_RETRY(wait4(launch->pid, &launch->wait_status, 0, &launch->usage));
	launch->has_ended = true;
	if (launch->may_take_foreground)
		foreground_pass(launch->pid, getpgrp());
}

struct error *launch_release(struct launch *launch)
{
	AUTO(close) int fd = TAKE_FD(launch->channel_fd);
	int errnum;
	shutdown(fd, SHUT_WR);
	// A successful exec closes the other end.
	if (TEMP_FAILURE_RETRY(read(fd, &errnum, sizeof(errnum))) != sizeof(errnum))
		return NULL;
	reap(launch);
	if (errnum == ENOENT && !strchr(launch->name, '/')) {
		struct error *err =
			error_new(ERROR_NOT_FOUND, "%s: command not found", launch->name);
		return access(launch->name, X_OK) == 0 ? error_advise(err, "try ./%s", launch->name)
						       : err;
	}
	if (errnum == ENOENT && access(launch->name, F_OK) == 0)
		return error_new(ERROR_NOT_FOUND, "cannot run %s: its interpreter is missing",
				 launch->name);
	return error_system(errnum, "cannot run %s", launch->name);
}

void launch_cancel(struct launch *launch)
{
	if (!launch->pid || launch->channel_fd < 0)
		return;
	kill(launch->pid, SIGKILL);
	reap(launch);
	close(TAKE_FD(launch->channel_fd));
}

/* Were the program to stop without us, the shell would never take its terminal back. */
static bool concerns_shell(const struct launch *launch, int stop_signal)
{
	return signal_is_job_stop(stop_signal) ||
	       (getpgrp() != getsid(0) &&
		(foreground_is(getpgrp()) ||
		 (launch->may_take_foreground && foreground_is(launch->pid))));
}

/* For kill(): the program, with its group if it leads one. */
static pid_t whole_job(const struct launch *launch)
{
	return getpgid(launch->pid) == launch->pid ? -launch->pid : launch->pid;
}

/* Some of its group may have been stopped meanwhile, for reading the terminal. */
static bool lend_foreground(const struct launch *launch)
{
	return launch->may_take_foreground && whole_job(launch) < 0 &&
	       foreground_pass(getpgrp(), launch->pid) && kill(-launch->pid, SIGCONT) == 0;
}

bool launch_poll(struct launch *launch)
{
	siginfo_t info = {0};
	if (launch->has_ended ||
	    waitid(P_PID, launch->pid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0)
		return launch->has_ended;
	if (!info.si_pid || info.si_code == CLD_TRAPPED)
		lend_foreground(launch);
	else if (info.si_code != CLD_STOPPED)
		reap(launch);
	else if ((info.si_status != SIGTTIN && info.si_status != SIGTTOU) ||
		 !lend_foreground(launch))
		launch->stop_signal = concerns_shell(launch, info.si_status) ? info.si_status : 0;
	return launch->has_ended;
}

int launch_patience_ms(const struct launch *launch)
{
	return launch->may_take_foreground ? GROUP_WATCH_MS : -1;
}

void launch_pass_on(struct launch *launch, const struct relayed_signal *signal)
{
	if (!launch_is_running(launch))
		launch->stop_signal = signal_is_job_stop(signal->number) ? signal->number : 0;
	else if (signal->is_for_us)
		kill(launch->pid, signal->number);
	else if (getpgid(launch->pid) != getpgrp())
		kill(whole_job(launch), signal->number);
}

void launch_follow_stop(struct launch *launch, const struct signal_relay *relay)
{
	int number = launch->stop_signal;
	pid_t program = launch_is_running(launch) ? launch->pid : 0;
	launch->stop_signal = 0;
	// The SIGCONT may have been for us alone.
	if (number && signal_relay_suspend(relay, number, program) && program &&
	    procfs_is_stopped(program))
		kill(whole_job(launch), SIGCONT);
}

/* Without perf_event we adopt the program's orphans, and it may be waiting for one to vanish. */
static void reap_orphans(const struct launch *launch)
{
	for (;;) {
		siginfo_t info = {0};
		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || !info.si_pid ||
		    info.si_pid == launch->pid)
			return;
		waitpid(info.si_pid, NULL, 0);
	}
}

int launch_wait(struct launch *launch, struct signal_relay *relay)
{
	while (!launch_poll(launch)) {
		struct relayed_signal signal;
		reap_orphans(launch);
		launch_follow_stop(launch, relay);
		poll(&(struct pollfd){relay->fd, POLLIN}, 1, launch_patience_ms(launch));
		if (signal_relay_next(relay, &signal) && signal.number != SIGCHLD &&
		    signal.number != SIGNAL_FROM_DESCRIPTOR)
			launch_pass_on(launch, &signal);
	}
	return launch_exit_status(launch);
}

int launch_exit_status(const struct launch *launch)
{
	int signal = launch_signal(launch);
	return signal ? KILLED + signal : WEXITSTATUS(launch->wait_status);
}

int launch_signal(const struct launch *launch)
{
	return WIFSIGNALED(launch->wait_status) ? WTERMSIG(launch->wait_status) : 0;
}
