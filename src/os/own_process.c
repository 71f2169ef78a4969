#include "os/own_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"

/* The first version of sched_setattr's argument, which glibc declares only from 2.41. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns, deadline_ns, period_ns;
};

void own_process_fill_closed_streams(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_at(&fd);
}

/* From Linux 6.12, a short slice lets us go ahead of a program that has our core. */
static void ask_for_short_slices(void)
{
	struct scheduling own = {0};
	if (syscall(SYS_sched_getattr, 0, &own, sizeof(own), 0) != 0 || own.policy != SCHED_OTHER)
		return;
	own.runtime_ns = 100 * NS_PER_US;
	syscall(SYS_sched_setattr, 0, &own, 0);
}

static void raise_limit(int resource)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0)
		setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void own_process_prepare_to_record(void)
{
	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	ask_for_short_slices();
}

/* Our own all have FD_CLOEXEC, which none that came through an exec has. */
static void close_above_streams(bool only_inherited, int kept_fd, int other_kept_fd)
{
	DIR *folder = opendir("/proc/self/fd");
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		if (fd > STDERR_FILENO && fd != kept_fd && fd != other_kept_fd &&
		    fd != dirfd(folder) && (!only_inherited || fcntl(fd, F_GETFD) == 0))
			close(fd);
	}
	closedir(folder);
}

void own_process_give_up_streams(void)
{
	AUTO(close) int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(null_fd, STDIN_FILENO);
	dup2(null_fd, STDOUT_FILENO);
	close_above_streams(true, -1, -1);
}

void own_process_become_helper(const char *name, int kept_fd, int other_kept_fd)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, name);
	memset(program_invocation_name, '-', strlen(program_invocation_name));
	close(STDERR_FILENO);
	close_above_streams(false, kept_fd, other_kept_fd);
	close(STDOUT_FILENO);
	close(STDIN_FILENO);
}

void own_process_die_of(int signal)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, signal);
	// A core file of ours would replace the program's.
	prctl(PR_SET_DUMPABLE, 0);
	sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
}
