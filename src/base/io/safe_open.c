#include "base/io/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/text/text.h"

enum { MOST_LINKS = 40 }; // as in the kernel

/* A path is taken one name at a time, so that nothing can be swapped between a check and its use.
 */
struct walk {
	int folder_fd;
	char name[NAME_MAX + 1]; // in that folder
	char rest[PATH_MAX];	 // what follows the name
	bool is_magic;		 // the name is a link of /proc, which only the kernel can follow
	unsigned links;
};

static void walk_fini(struct walk *walk)
{
	int errnum = errno;
	close_at(&walk->folder_fd);
	errno = errnum;
}

static bool fail(int errnum)
{
	errno = errnum;
	return false;
}

static bool is_shared(const struct stat *folder)
{
	return (folder->st_mode & S_ISVTX) && (folder->st_mode & S_IWOTH);
}

/* Also true if that cannot be found out. */
static bool is_under_shared(int folder_fd)
{
	char up[PATH_MAX] = ".";
	struct stat below = {0}, here;
	for (size_t length = 1; fstatat(folder_fd, up, &here, 0) == 0 && !is_shared(&here) &&
				length + sizeof("/..") <= sizeof(up);
	     below = here) {
		if (here.st_dev == below.st_dev && here.st_ino == below.st_ino)
			return false;
		length += snprintf(up + length, sizeof("/.."), "/..");
	}
	return true;
}

static bool enter(struct walk *walk, const char *name, int flags)
{
	int fd = openat(walk->folder_fd, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
	if (fd < 0)
		return false;
	close_at(&walk->folder_fd);
	walk->folder_fd = fd;
	return true;
}

static bool take_name(struct walk *walk)
{
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");
	if (length > NAME_MAX)
		return fail(ENAMETOOLONG);
	snprintf(walk->name, sizeof(walk->name), "%.*s", (int)length ?: 1, length ? name : ".");
	memmove(walk->rest, name + length, strlen(name + length) + 1);
	walk->is_magic = false;
	return true;
}

/* Goes on with `path`, and then with the rest. */
static bool turn_to(struct walk *walk, const char *path)
{
	size_t length = strlen(path), rest_size = strlen(walk->rest) + 1;
	if (!length || length + rest_size > sizeof(walk->rest))
		return fail(length ? ENAMETOOLONG : ENOENT);
	memmove(walk->rest + length, walk->rest, rest_size);
	memcpy(walk->rest, path, length);
	return (*path != '/' || enter(walk, "/", 0)) && take_name(walk);
}

/* Follows links for as long as the name is one. */
static bool follow_links(struct walk *walk)
{
	for (;;) {
		AUTO(close)
		int fd = openat(walk->folder_fd, walk->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		struct stat link;
		struct statfs system;
		if (fd < 0 || fstat(fd, &link) != 0 || !S_ISLNK(link.st_mode))
			return fd >= 0 || errno == ENOENT;
		walk->is_magic = fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
		if (walk->is_magic)
			return true;
		if (link.st_uid != 0 && is_under_shared(walk->folder_fd))
			return fail(EACCES);
		if (++walk->links > MOST_LINKS)
			return fail(ELOOP);
		char target[PATH_MAX] = "";
		if (readlinkat(fd, "", target, sizeof(target) - 1) < 0 || !turn_to(walk, target))
			return false;
	}
}

static int link_flag(const struct walk *walk)
{
	return walk->is_magic ? 0 : O_NOFOLLOW;
}

/* Stops at the last name. Slashes after it are left in `rest`. */
static bool walk_to(struct walk *walk, const char *path, bool follows_last)
{
	if (!turn_to(walk, path))
		return false;
	for (;;) {
		bool is_last = !walk->rest[strspn(walk->rest, "/")];
		if ((!is_last || follows_last) && !follow_links(walk))
			return false;
		if (!walk->rest[strspn(walk->rest, "/")])
			return true;
		if (!enter(walk, walk->name, link_flag(walk)) || !take_name(walk))
			return false;
	}
}

static bool is_planted(const struct walk *walk, const struct stat *file)
{
	struct stat folder;
	if (walk->is_magic || S_ISDIR(file->st_mode))
		return false;
	if (fstatat(walk->folder_fd, ".", &folder, 0) != 0)
		return true;
	bool is_open_to_others = folder.st_uid != 0 || (folder.st_mode & (S_IWGRP | S_IWOTH));
	if (file->st_nlink > 1 && is_open_to_others && is_under_shared(walk->folder_fd))
		return true;
	return file->st_uid != 0 && is_shared(&folder);
}

static int open_last(const struct walk *walk, int flags, mode_t mode)
{
	bool may_replace = (flags & O_CREAT) && !(flags & O_EXCL);
	struct stat file;
	// Opening a planted pipe would wait for ever, so it is looked at first too.
	if (may_replace && fstatat(walk->folder_fd, walk->name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
	    is_planted(walk, &file)) {
		errno = EACCES;
		return -1;
	}
	AUTO(close)
	int fd = openat(walk->folder_fd, walk->name, (flags & ~O_TRUNC) | link_flag(walk), mode);
	if (fd < 0 || fstat(fd, &file) != 0)
		return -1;
	if (may_replace && is_planted(walk, &file)) {
		errno = EACCES;
		return -1;
	}
	return (flags & O_TRUNC) && S_ISREG(file.st_mode) && ftruncate(fd, 0) != 0 ? -1
										   : TAKE_FD(fd);
}

int safe_open(const char *path, int flags, mode_t mode)
{
	flags |= O_CLOEXEC;
	if (geteuid() != 0)
		return open(path, flags, mode);
	SCOPED(walk_fini) struct walk walk = {.folder_fd = AT_FDCWD};
	if (!walk_to(&walk, path, !(flags & (O_NOFOLLOW | O_EXCL))))
		return -1;
	if (*walk.rest && (flags & O_CREAT)) {
		errno = EISDIR;
		return -1;
	}
	return open_last(&walk, *walk.rest ? flags | O_DIRECTORY : flags, mode);
}

int safe_mkdir(const char *path, mode_t mode)
{
	if (geteuid() != 0)
		return mkdir(path, mode);
	SCOPED(walk_fini) struct walk walk = {.folder_fd = AT_FDCWD};
	return walk_to(&walk, path, false) ? mkdirat(walk.folder_fd, walk.name, mode) : -1;
}

const char *safe_open_advice(int errnum)
{
	return errnum == EACCES && geteuid() == 0
		       ? "as root, Sonde uses no link or file that another user may have put in a shared folder"
		       : NULL;
}
