#include "base/io/file_replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/safe_open.h"
#include "base/text/text.h"

static const char *_Atomic unfinished;

static void discard_and_end(int number)
{
	const char *temporary = unfinished;
	if (temporary)
		unlink(temporary);
	raise(number);
}

/* O_TMPFILE would need no handler, but clusters' file systems lack it. */
static void discard_on_signals(const char *temporary)
{
	static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
	struct sigaction old, discard = {.sa_handler = discard_and_end, .sa_flags = SA_RESETHAND};

	unfinished = temporary;
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(endings[i], &discard, NULL);
}

static struct error *write_error(int errnum, const char *path)
{
	struct error *err = error_system(errnum, "writing %s", path);
	return safe_open_advice(errnum) ? error_advise(err, "%s", safe_open_advice(errnum)) : err;
}

/* The name, without links, of the file that safe_open found; NULL if it has been swapped since. */
static char *resolve(const char *path, const struct stat *found)
{
	AUTO(free) char *real = realpath(path, NULL);
	struct stat named;
	if (!real || lstat(real, &named))
		return NULL;
	errno = ESTALE;
	return named.st_dev == found->st_dev && named.st_ino == found->st_ino ? TAKE(real) : NULL;
}

struct error *file_replacement_begin(struct file_replacement *replacement, const char *path)
{
	struct stat old;
	AUTO(close) int old_fd = safe_open(path, O_PATH, 0);
	bool exists = old_fd >= 0;
	if (exists ? fstat(old_fd, &old) != 0 : errno != ENOENT)
		return write_error(errno, path);
	if (exists && !S_ISREG(old.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s is not a regular file", path);
	replacement->path = exists ? resolve(path, &old) : strdup(path);
	if (!replacement->path)
		return write_error(errno, path);
	AUTO(free)
	char *temporary = text_format("%s.%d.%" PRIx64, replacement->path, getpid(), clock_now());
	if (!temporary)
		return error_no_memory();
	replacement->fd = safe_open(temporary, O_WRONLY | O_CREAT | O_EXCL, exists ? 0600 : 0666);
	if (replacement->fd < 0)
		return write_error(errno, path);
	replacement->temporary = TAKE(temporary);
	discard_on_signals(replacement->temporary);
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
	unfinished = NULL;
	free(TAKE(replacement->temporary));
	return NULL;
}

void file_replacement_fini(struct file_replacement *replacement)
{
	if (replacement->temporary) {
		close_at(&replacement->fd);
		unlink(replacement->temporary);
		unfinished = NULL;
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
		if (access(folder, F_OK) && safe_mkdir(folder, 0700) && errno != EEXIST)
			return error_system(errno, "making the folder %s", folder);
		*slash = '/';
	}
	return NULL;
}
