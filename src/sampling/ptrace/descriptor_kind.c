#include "sampling/ptrace/descriptor_kind.h"

#include <inttypes.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/text/text.h"
#include "os/descriptor.h"
#include "os/procfs.h"

/* Before Linux 5.15 all kinds of Unix socket have one name. */
static bool is_listed_as_stream(uint32_t tid, uint64_t inode)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	char *text = (char *)procfs_read(tid, "net/unix", &buffer);
	for (char *line; (line = strsep(&text, "\n"));) {
		unsigned type;
		uint64_t listed;
		if (sscanf(line, "%*s %*s %*s %*s %x %*s %" SCNu64, &type, &listed) == 2 &&
		    listed == inode)
			return type == SOCK_STREAM;
	}
	return false;
}

static enum descriptor_kind kind_of_socket(uint32_t tid, const char *path, uint64_t inode)
{
	char name[32] = "";
	getxattr(path, "system.sockprotoname", name, sizeof(name) - 1);
	if (text_starts_with(name, "TCP") || text_starts_with(name, "MPTCP")) // and their v6
		return DESCRIPTOR_NETWORK_STREAM;
	bool is_stream = text_equal(name, "UNIX-STREAM") ||
			 (text_equal(name, "UNIX") && is_listed_as_stream(tid, inode));
	return is_stream ? DESCRIPTOR_UNIX_STREAM : DESCRIPTOR_OTHER;
}

/* The numbers are those of the kernel's Documentation/admin-guide/devices.txt. */
static enum descriptor_kind kind_of_device(unsigned major, unsigned minor)
{
	enum {
		ZERO = 5,
		URANDOM = 9,
		ACM_MAJOR = 166,
		USB_SERIAL_MAJOR = 188,
		SMALL_SERIAL_MAJOR = 204
	};
	if (major == MEM_MAJOR)
		return minor >= ZERO && minor <= URANDOM ? DESCRIPTOR_ENDLESS : DESCRIPTOR_OTHER;
	bool is_terminal = major == TTY_MAJOR || major == TTYAUX_MAJOR || major == ACM_MAJOR ||
			   major == USB_SERIAL_MAJOR || major == SMALL_SERIAL_MAJOR ||
			   (major >= UNIX98_PTY_MASTER_MAJOR &&
			    major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
	return is_terminal ? DESCRIPTOR_TERMINAL : DESCRIPTOR_OTHER;
}

enum descriptor_kind descriptor_kind_of(uint32_t tid, int fd)
{
	struct descriptor_path path = descriptor_path(tid, fd);
	struct stat file;
	if (stat(path.text, &file) != 0)
		return DESCRIPTOR_OTHER;
	if (S_ISSOCK(file.st_mode))
		return kind_of_socket(tid, path.text, file.st_ino);
	if (S_ISCHR(file.st_mode))
		return kind_of_device(major(file.st_rdev), minor(file.st_rdev));
	return S_ISFIFO(file.st_mode) ? DESCRIPTOR_PIPE : DESCRIPTOR_OTHER;
}
