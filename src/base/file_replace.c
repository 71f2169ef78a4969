#include "base/file_replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

struct error *file_replacement_begin(struct file_replacement *replacement, const char *path)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;
	if (exists && !S_ISREG(old.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s is not a regular file", path);
	replacement->path = realpath(path, NULL) ?: strdup(path);
	AUTO(free)
	char *temporary =
		text_format("%s.%d.%" PRIx64, replacement->path ?: "", getpid(), clock_now());
	if (!replacement->path || !temporary)
		return error_no_memory();
	replacement->fd =
		open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
	if (replacement->fd < 0)
		return error_system(errno, "writing %s", path);
	replacement->temporary = TAKE(temporary);
	if (!exists)
		return NULL;
	// A file that cannot be given away is no less good for being ours.
	bool owner_settled = fchown(replacement->fd, old.st_uid, old.st_gid) == 0 ||
			     errno == EPERM || errno == EINVAL;
	if (!owner_settled || fchmod(replacement->fd, old.st_mode & 0777))
		return error_system(errno, "writing %s", path);
	return NULL;
}

struct error *file_replacement_commit(struct file_replacement *replacement)
{
	if (fsync(replacement->fd) || close(TAKE_FD(replacement->fd)) ||
	    rename(replacement->temporary, replacement->path))
		return error_system(errno, "writing %s", replacement->path);
	free(TAKE(replacement->temporary));
	return NULL;
}

void file_replacement_fini(struct file_replacement *replacement)
{
	if (replacement->temporary) {
		close_at(&replacement->fd);
		unlink(replacement->temporary);
	}
	free(TAKE(replacement->temporary));
	free(TAKE(replacement->path));
}

struct error *file_make_parents(const char *path)
{
	AUTO(free) char *folder = strdup(path);
	if (!folder)
		return error_no_memory();
	for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (access(folder, F_OK) && mkdir(folder, 0700) && errno != EEXIST)
			return error_system(errno, "making the folder %s", folder);
		*slash = '/';
	}
	return NULL;
}
