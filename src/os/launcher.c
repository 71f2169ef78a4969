#include "os/launcher.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "os/procfs.h"

enum { STATUS_UNKNOWN = 125, CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128 };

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
			     const struct signal_relay *relay, parent_helper_main *parent_helper)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "socketpair");
	AUTO(close) int ours = ends[0];
	AUTO(close) int theirs = ends[1];
	struct launch prepared = {.name = command[0], .parent_helper_fd = -1, .report_fd = -1};
	pid_t pid = parent_helper
			    ? parent_helper_fork(parent_helper, &prepared.parent_helper_pid,
						 &prepared.parent_helper_fd, &prepared.report_fd)
			    : fork();
	if (pid < 0)
		return error_system(errno, "fork");
	if (pid == 0) {
		close(ours);
		become_program(theirs, command, relay);
	}
	log_at(LOG_STEPS, "process %d waits to run %s", pid, command[0]);
	prepared.pid = pid;
	prepared.channel_fd = TAKE_FD(ours);
	prepared.foreground = foreground_find();
	*launch = prepared;
	return NULL;
}

/* False if it has neither stopped nor ended since the last call. */
static bool next_report(struct launch *launch, bool waits, struct launch_report *out)
{
	if (launch->report_fd >= 0) {
		ssize_t size = TEMP_FAILURE_RETRY(
			recv(launch->report_fd, out, sizeof(*out), waits ? 0 : MSG_DONTWAIT));
		if (size > 0 || (size < 0 && errno == EAGAIN))
			return size > 0;
		// The helper has been killed, and its orphan is ours if anyone's.
		close(TAKE_FD(launch->report_fd));
	}
	pid_t found = TEMP_FAILURE_RETRY(wait4(launch->pid, &out->wait_status,
					       WUNTRACED | (waits ? 0 : WNOHANG), &out->usage));
	if (found < 0)
		*out = (struct launch_report){.wait_status = W_EXITCODE(STATUS_UNKNOWN, 0)};
	return found != 0;
}

static void take_ending(struct launch *launch, const struct launch_report *report)
{
	launch->has_ended = true;
	launch->wait_status = report->wait_status;
	launch->usage = report->usage;
	// The keys that end a job have reached only the side of a pipeline that had the terminal.
	int signal = launch_ending(launch).signal;
	if (foreground_take_back(&launch->foreground, launch->pid) &&
	    launch->foreground.is_shared && (signal == SIGINT || signal == SIGQUIT))
		kill(0, signal);
}

static void reap(struct launch *launch)
{
	struct launch_report report;
	while (!next_report(launch, true, &report) || WIFSTOPPED(report.wait_status))
		;
	take_ending(launch, &report);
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

void launch_fini(struct launch *launch)
{
	if (!launch->pid)
		return;
	close_at(&launch->parent_helper_fd);
	if (launch->channel_fd >= 0) {
		kill(launch->pid, SIGKILL);
		reap(launch);
		close(launch->channel_fd);
	}
	close_at(&launch->report_fd);
}

/* Were the program to stop without us, the shell would never take its terminal back. */
static bool concerns_shell(const struct launch *launch, int stop_signal)
{
	return signal_is_job_stop(stop_signal) ||
	       (getpgrp() != getsid(0) &&
		(foreground_is(getpgrp()) ||
		 (launch->foreground.may_be_lent && foreground_is(launch->pid))));
}

/* For kill(): the program, with its group if it leads one. */
static pid_t whole_job(const struct launch *launch)
{
	return getpgid(launch->pid) == launch->pid ? -launch->pid : launch->pid;
}

bool launch_poll(struct launch *launch)
{
	struct launch_report report;
	int stop_signal = 0;
	while (!launch->has_ended && next_report(launch, false, &report)) {
		if (WIFSTOPPED(report.wait_status))
			stop_signal = WSTOPSIG(report.wait_status);
		else
			take_ending(launch, &report);
	}
	if (launch->has_ended)
		return true;
	bool may_wait_for_terminal =
		!stop_signal || stop_signal == SIGTTIN || stop_signal == SIGTTOU;
	bool is_continued =
		may_wait_for_terminal && foreground_lend(&launch->foreground, launch->pid);
	if (stop_signal && !is_continued && concerns_shell(launch, stop_signal))
		launch->stop_signal = stop_signal;
	return false;
}

int launch_patience_ms(const struct launch *launch)
{
	return launch->foreground.may_be_lent ? GROUP_WATCH_MS : -1;
}

void launch_pass_on(struct launch *launch, const struct relayed_signal *signal)
{
	bool is_terminal_wanted =
		signal->is_from_kernel && (signal->number == SIGTTIN || signal->number == SIGTTOU);
	if (is_terminal_wanted && foreground_take_back(&launch->foreground, launch->pid))
		kill(0, SIGCONT);
	else if (!launch_is_running(launch))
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
	// The shell waits for the whole of a pipeline to stop. Our own copy is discarded as we go
	// on.
	if (number && launch->foreground.is_shared &&
	    foreground_take_back(&launch->foreground, launch->pid))
		kill(0, SIGTSTP);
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

void launch_wait(struct launch *launch, struct signal_relay *relay)
{
	while (!launch_poll(launch)) {
		struct relayed_signal signal;
		reap_orphans(launch);
		launch_follow_stop(launch, relay);
		poll(&(struct pollfd){.fd = relay->fd, .events = POLLIN}, 1,
		     launch_patience_ms(launch));
		if (signal_relay_next(relay, &signal) && signal.number != SIGCHLD &&
		    signal.number != SIGNAL_FROM_DESCRIPTOR && !signal_is_pause(&signal))
			launch_pass_on(launch, &signal);
	}
}

struct launch_ending launch_ending(const struct launch *launch)
{
	int signal = WIFSIGNALED(launch->wait_status) ? WTERMSIG(launch->wait_status) : 0;
	return (struct launch_ending){signal ? KILLED + signal : WEXITSTATUS(launch->wait_status),
				      signal};
}
