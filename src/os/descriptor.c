#include "os/descriptor.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text/text.h"
#include "os/procfs.h"

struct descriptor_path descriptor_path(uint32_t tid, int fd)
{
	struct descriptor_path path;
	if (fd == AT_FDCWD)
		snprintf(path.text, sizeof(path.text), "/proc/%u/cwd", tid);
	else
		snprintf(path.text, sizeof(path.text), "/proc/%u/fd/%d", tid, fd);
	return path;
}

bool descriptor_read_link(uint32_t tid, int fd, char link[static PATH_MAX])
{
	ssize_t size = readlink(descriptor_path(tid, fd).text, link, PATH_MAX);
	if (size <= 0 || size == PATH_MAX)
		return false;
	link[size] = 0;
	// It is the same file before and after it is unlinked.
	if (text_ends_with(link, PROCFS_DELETED))
		link[size - strlen(PROCFS_DELETED)] = 0;
	return true;
}

static struct wait_object socket_object(uint32_t tid, int fd, char room[static PATH_MAX])
{
	ssize_t size =
		getxattr(descriptor_path(tid, fd).text, "system.sockprotoname", room, PATH_MAX - 1);
	room[MAX(size, 0)] = 0;
	// Only some kernels tell a Unix socket's type.
	return (struct wait_object){.kind = PROFILE_OBJECT_SOCKET,
				    .name = text_starts_with(room, "UNIX") ? "Unix" : room};
}

struct wait_object descriptor_object(uint32_t tid, int fd, char link[static PATH_MAX])
{
	if (text_starts_with_any(link,
				 ANY_OF("/dev/pts/", "/dev/tty", "/dev/ptmx", "/dev/console")))
		return (struct wait_object){.kind = PROFILE_OBJECT_TERMINAL, .name = link};
	if (link[0] == '/')
		return (struct wait_object){.kind = PROFILE_OBJECT_FILE, .name = link};
	if (text_starts_with(link, "socket:"))
		return socket_object(tid, fd, link);
	if (text_starts_with(link, "pipe:"))
		return (struct wait_object){.kind = PROFILE_OBJECT_PIPE, .name = ""};
	if (text_equal(link, "anon_inode:[timerfd]"))
		return (struct wait_object){.kind = PROFILE_OBJECT_TIMER, .name = ""};
	if (text_equal(link, "anon_inode:[signalfd]"))
		return (struct wait_object){.kind = PROFILE_OBJECT_SIGNAL, .name = ""};
	return (struct wait_object){.kind = text_starts_with(link, "anon_inode:")
						    ? PROFILE_OBJECT_EVENTS
						    : PROFILE_OBJECT_DESCRIPTOR,
				    .name = ""};
}
