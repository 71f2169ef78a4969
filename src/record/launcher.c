#include "record/launcher.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128 };

__attribute__((noreturn)) static void become_program(int channel_fd, char *const *command,
						     const struct signal_relay *relay)
{
	// If the recorder is killed before it speaks, the program runs all the same.
	char go;
	(void)!read(channel_fd, &go, 1);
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
	*launch = (struct launch){.pid = pid, .name = command[0], .channel_fd = TAKE_FD(ours)};
	return NULL;
}

static void reap(struct launch *launch)
{
	TEMP_FAILURE_RETRY(wait4(launch->pid, &launch->wait_status, 0, &launch->usage));
	launch->has_ended = true;
}

struct error *launch_release(struct launch *launch)
{
	AUTO(close) int fd = TAKE_FD(launch->channel_fd);
	int errnum;
	// A successful exec closes the other end.
	if (write(fd, "", 1) != 1 ||
	    TEMP_FAILURE_RETRY(read(fd, &errnum, sizeof(errnum))) != sizeof(errnum))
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

bool launch_poll(struct launch *launch)
{
	siginfo_t info = {0};
	if (!launch->has_ended &&
	    waitid(P_PID, launch->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid &&
	    info.si_code != CLD_TRAPPED)
		reap(launch);
	return launch->has_ended;
}

static bool misses(const struct launch *launch, const struct relayed_signal *signal)
{
	return launch_is_running(launch) &&
	       (signal->is_for_us || getpgid(launch->pid) != getpgrp());
}

void launch_pass_on(const struct launch *launch, const struct relayed_signal *signal)
{
	if (misses(launch, signal))
		kill(launch->pid, signal->number);
}

void launch_suspend_with(const struct launch *launch, const struct relayed_signal *signal)
{
	signal_relay_suspend(signal->number);
	// The SIGCONT will have come the same way as the stop.
	if (misses(launch, signal))
		kill(launch->pid, SIGCONT);
}

int launch_wait(struct launch *launch, struct signal_relay *relay)
{
	while (!launch_poll(launch)) {
		struct relayed_signal signal;
		poll(&(struct pollfd){relay->fd, POLLIN}, 1, -1);
		if (!signal_relay_next(relay, &signal) || signal.number == SIGCHLD ||
		    signal.number == SIGNAL_FROM_DESCRIPTOR)
			continue;
		launch_pass_on(launch, &signal);
		if (signal_is_job_stop(signal.number))
			launch_suspend_with(launch, &signal);
	}
	return launch_exit_status(launch);
}

int launch_exit_status(const struct launch *launch)
{
	int status = launch->wait_status;
	return WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}
