#include "os/signal_relay.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "os/own_process.h"
#include "os/procfs.h"

static const int relayed[] = {SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
			      SIGVTALRM, SIGPROF, SIGPWR,  SIGTSTP, SIGTTIN, SIGTTOU};

enum { WATCH_INTERVAL_MS = 20 };

/* To the witness: did you get this signal? Or, with none: wake us when this process runs. */
struct request {
	int signal;
	pid_t watched;
};

static sigset_t only(int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

/* Until the next request. The recorder may not have stopped yet, so once is not enough. */
static void wake_recorder_with(pid_t watched, int fd)
{
	pid_t recorder = getppid();
	while (watched &&
	       poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WATCH_INTERVAL_MS) == 0)
		if (!procfs_is_stopped(watched))
			kill(recorder, SIGCONT);
}

__attribute__((noreturn)) static void bear_witness(int fd)
{
	// `pkill sonde` must not look like a signal to the group.
	own_process_become_helper("signal-witness", fd, -1);

	for (struct request request; read(fd, &request, sizeof(request)) == sizeof(request);) {
		wake_recorder_with(request.watched, fd);
		if (!request.signal)
			continue;
		sigset_t asked = only(request.signal);
		char seen = sigtimedwait(&asked, NULL, &(struct timespec){0}) > 0;
		if (write(fd, &seen, 1) != 1)
			break;
	}
	_exit(0);
}

static struct error *start_witness(struct signal_relay *relay)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "socketpair");
	relay->witness_fd = ends[0];
	AUTO(close) int theirs = ends[1];
	relay->witness_pid = fork();
	if (relay->witness_pid < 0)
		return error_system(errno, "fork");
	if (relay->witness_pid == 0) {
		close(relay->witness_fd);
		bear_witness(theirs);
	}
	// It may have been stopped on its own.
	setsockopt(relay->witness_fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
		   sizeof(struct timeval));
	return NULL;
}

struct error *signal_relay_open(struct signal_relay *relay)
{
	*relay = (struct signal_relay){.fd = -1, .witness_fd = -1};
	sigset_t watched = only(SIGCHLD);
	sigaddset(&watched, SIGNAL_FROM_DESCRIPTOR);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&watched, number);
	for (size_t i = 0; i < COUNT_OF(relayed); i++)
		sigaddset(&watched, relayed[i]);
	// Blocked, the first two become errors of write.
	sigset_t blocked = watched;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);

	sigaddset(&blocked, SIGCONT); // see signal_relay_suspend
	sigprocmask(SIG_BLOCK, &blocked, &relay->inherited_mask);
	// An ignored SIGCHLD would throw the program's exit status away.
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
		  &relay->inherited_child_action);

	TRY(start_witness(relay));
	relay->fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	return relay->fd < 0 ? error_system(errno, "signalfd") : NULL;
}

void signal_relay_close(struct signal_relay *relay)
{
	close_at(&relay->fd);
	close_at(&relay->witness_fd);
	if (relay->witness_pid > 0) {
		kill(relay->witness_pid, SIGKILL);
		waitpid(relay->witness_pid, NULL, 0);
	}
}

void signal_relay_restore(const struct signal_relay *relay)
{
	sigaction(SIGCHLD, &relay->inherited_child_action, NULL);
	sigprocmask(SIG_SETMASK, &relay->inherited_mask, NULL);
}

static bool ask_witness(const struct signal_relay *relay, struct request request)
{
	return write(relay->witness_fd, &request, sizeof(request)) == sizeof(request);
}

static bool group_got(const struct signal_relay *relay, int number)
{
	char seen = 0;
	return ask_witness(relay, (struct request){.signal = number}) &&
	       TEMP_FAILURE_RETRY(read(relay->witness_fd, &seen, 1)) == 1 && seen;
}

bool signal_relay_next(struct signal_relay *relay, struct relayed_signal *out)
{
	struct signalfd_siginfo info;
	if (read(relay->fd, &info, sizeof(info)) != sizeof(info))
		return false;
	*out = (struct relayed_signal){.number = info.ssi_signo,
				       .is_from_kernel = info.ssi_code == SI_KERNEL};
	if (out->number != SIGCHLD && out->number != SIGNAL_FROM_DESCRIPTOR)
		out->is_for_us = !group_got(relay, out->number);
	return true;
}

bool signal_is_job_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool signal_asks_to_end(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

bool signal_relay_suspend(const struct signal_relay *relay, int number, pid_t watched)
{
	sigset_t set = only(number), continued = only(SIGCONT);
	ask_witness(relay, (struct request){.watched = watched});
	// This discards a pending SIGCONT, so one that is pending afterwards is what woke us.
	raise(number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	ask_witness(relay, (struct request){0});
	return sigtimedwait(&continued, NULL, &(struct timespec){0}) > 0;
}
