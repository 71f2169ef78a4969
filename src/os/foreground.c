#include "os/foreground.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"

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

bool foreground_may_be_lent(void)
{
	// The rest of a pipeline is in our group, and may be a pager.
	if (getpgrp() != getpid() || feeds_pipeline(STDOUT_FILENO) || feeds_pipeline(STDERR_FILENO))
		return false;
	AUTO(close) int terminal = open_terminal();
	return terminal >= 0;
}

bool foreground_is(pid_t group)
{
	AUTO(close) int terminal = open_terminal();
	return tcgetpgrp(terminal) == group;
}

bool foreground_pass(pid_t from, pid_t to)
{
	AUTO(close) int terminal = open_terminal();
	return tcgetpgrp(terminal) == from && tcsetpgrp(terminal, to) == 0;
}
