#include "os/foreground.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "os/procfs.h"

static int open_terminal(void)
{
	return open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Some shells make their pipelines of sockets. */
static bool feeds_pipeline(int fd)
{
	struct stat file;
	return fstat(fd, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
}

struct foreground foreground_find(void)
{
	AUTO(close) int terminal = getpgrp() == getpid() ? open_terminal() : -1;
	return (struct foreground){.may_be_lent = terminal >= 0,
				   .is_shared = feeds_pipeline(STDOUT_FILENO) ||
						feeds_pipeline(STDERR_FILENO)};
}

bool foreground_is(pid_t group)
{
	AUTO(close) int terminal = open_terminal();
	return tcgetpgrp(terminal) == group;
}

static bool pass(pid_t from, pid_t to)
{
	AUTO(close) int terminal = open_terminal();
	return tcgetpgrp(terminal) == from && tcsetpgrp(terminal, to) == 0;
}

/* No signal tells us of a grandchild that the terminal has stopped. */
static bool group_has_stopped_member(pid_t leader)
{
	SCOPED(vec_fini) pid_list family = {0};
	bool has_memory = vec_push(&family, leader);
	for (uint32_t i = 0; has_memory && i < family.count; i++) {
		if (getpgid((pid_t)family.items[i]) != leader)
			continue;
		if (procfs_is_stopped(family.items[i]))
			return true;
		has_memory = procfs_list_children(family.items[i], &family);
	}
	return false;
}

bool foreground_lend(const struct foreground *foreground, pid_t program)
{
	return foreground->may_be_lent && getpgid(program) == program && foreground_is(getpgrp()) &&
	       (!foreground->is_shared || group_has_stopped_member(program)) &&
	       pass(getpgrp(), program) && kill(-program, SIGCONT) == 0;
}

bool foreground_take_back(const struct foreground *foreground, pid_t program)
{
	return foreground->may_be_lent && pass(program, getpgrp());
}
