#include "os/output_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/io/safe_open.h"
#include "base/log.h"
#include "base/text/text.h"

enum { LONGEST_STEM = 96 };

/* Takes the path over. False with errno set. */
static bool open_path(struct output_file *file, char *path, bool may_replace)
{
	free(file->path);
	file->path = path;
	file->fd = path ? safe_open(path, O_WRONLY | O_CREAT | O_EXCL, 0666) : -1;
	file->is_new = file->fd >= 0;
	if (path && !file->is_new && errno == EEXIST && may_replace) {
		int stream_fd = file_redirected_stream(path);
		file->is_stream = stream_fd >= 0;
		file->fd = file->is_stream ? fcntl(stream_fd, F_DUPFD_CLOEXEC, 0)
					   : safe_open(path, O_WRONLY | O_CREAT | O_NOCTTY, 0666);
	}
	if (file->fd >= 0 && !file->absolute_path)
		file->absolute_path = realpath(path, NULL);
	return file->fd >= 0;
}

/* The name is one that a shell takes as it is, and no command for an option. */
static char *numbered_path(const char *folder, const char *program, unsigned number)
{
	char stem[LONGEST_STEM];
	snprintf(stem, sizeof(stem), "%s", text_base_name(program));
	for (char *c = stem; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == stem || !strchr("+-.", *c)))
			*c = '_';
	const char *slash = *folder && !text_ends_with(folder, "/") ? "/" : "";
	return number == 1 ? text_format("%s%s%s.sonde", folder, slash, stem)
			   : text_format("%s%s%s-%u.sonde", folder, slash, stem, number);
}

static bool open_unused_name(struct output_file *file, const char *folder, const char *program)
{
	for (unsigned number = 1; !open_path(file, numbered_path(folder, program, number), false);
	     number++)
		if (errno != EEXIST)
			return false;
	return true;
}

static struct error *refusal(const char *action, const char *path)
{
	int errnum = errno;
	return error_advise(error_system(errnum, "cannot %s %s", action, path), "%s",
			    safe_open_advice(errnum) ?: "name another place with -o");
}

struct error *output_file_make_folder(const char *path)
{
	return safe_mkdir(path, 0777) != 0 && errno != EEXIST ? refusal("create the folder", path)
							      : NULL;
}

struct error *output_file_make_unused_folder(const char *program, char **out)
{
	for (unsigned number = 1;; number++) {
		AUTO(free) char *path = numbered_path("", program, number);
		if (!path)
			return error_no_memory();
		if (safe_mkdir(path, 0777) == 0) {
			*out = TAKE(path);
			return NULL;
		}
		if (errno != EEXIST)
			return refusal("create the folder", path);
	}
}

static bool is_own_regular_file(const struct output_file *file, struct stat *status)
{
	return !file->is_stream && fstat(file->fd, status) == 0 && S_ISREG(status->st_mode);
}

/* A file system that has no locks is no reason to refuse. */
static struct error *lock(struct output_file *file)
{
	if (!is_own_regular_file(file, &(struct stat){0}) ||
	    flock(file->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return NULL;
	file->is_new = false;
	return error_new(ERROR_OTHER, "another Sonde is writing %s; name another file with -o",
			 file->path);
}

struct error *output_file_open(struct output_file *file, const char *wanted, const char *program)
{
	*file = (struct output_file){.fd = -1};
	if (wanted && text_equal(wanted, "-"))
		return error_new(ERROR_USAGE,
				 "standard output is the program's; name a file with -o");
	if (wanted && text_ends_with(wanted, "/"))
		TRY(output_file_make_folder(wanted));
	struct stat status;
	bool is_folder = !wanted || (stat(wanted, &status) == 0 && S_ISDIR(status.st_mode));
	if (is_folder ? open_unused_name(file, wanted ?: "", program)
		      : open_path(file, strdup(wanted), true))
		return lock(file);
	return file->path ? refusal("write", file->path) : error_no_memory();
}

struct error *output_file_open_in_folder(struct output_file *file, const char *folder,
					 const char *stem)
{
	*file = (struct output_file){.fd = -1};
	if (open_unused_name(file, folder, stem))
		return NULL;
	return file->path ? refusal("write", file->path) : error_no_memory();
}

struct error *output_file_open_in_memory(struct output_file *file)
{
	*file = (struct output_file){.fd = -1, .is_stream = true, .path = strdup("memory")};
	if (!file->path)
		return error_no_memory();
	file->fd = memfd_create("profile", MFD_CLOEXEC);
	return file->fd < 0 ? error_system(errno, "memfd_create") : NULL;
}

struct error *output_file_open_stdout(struct output_file *file)
{
	*file = (struct output_file){
		.fd = -1, .is_stream = true, .path = strdup("standard output")};
	if (!file->path)
		return error_no_memory();
	file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return file->fd < 0 ? refusal("write", file->path) : NULL;
}

struct error *output_file_begin(struct output_file *file)
{
	file->is_begun = true;
	// EINVAL is for a pipe or a device, which has no old contents.
	if (!file->is_new && !file->is_stream && ftruncate(file->fd, 0) != 0 && errno != EINVAL)
		return error_system(errno, "emptying %s", file->path);
	return NULL;
}

/* The descriptor is only for writing, and its path may be gone. */
static void path_of_descriptor(int fd, char path[static 32])
{
	snprintf(path, 32, "/proc/self/fd/%d", fd);
}

bool output_file_is_intact(const struct output_file *file, struct bytes start, uint64_t size)
{
	struct stat status;
	if (!is_own_regular_file(file, &status))
		return true;
	char path[32], found[start.size];
	path_of_descriptor(file->fd, path);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return (uint64_t)status.st_size == size &&
	       (read(fd, found, start.size) < 0 || memcmp(found, start.data, start.size) == 0);
}

/* All the folders that lead to a file. */
static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		safe_mkdir(path, 0777);
		*slash = '/';
	}
}

/* Under its own name if that is free. */
static struct error *open_again(struct output_file *file)
{
	AUTO(free) char *folder = strdup(file->absolute_path ?: "/");
	if (!folder)
		return error_no_memory();
	make_folders(folder);
	if (open_path(file, strdup(folder), false))
		return NULL;
	char *name = strrchr(folder, '/');
	*name++ = 0;
	*(strrchr(name, '.') ?: strchr(name, 0)) = 0;
	const char *const places[] = {folder, "", getenv("HOME") ?: "", getenv("TMPDIR") ?: "/tmp"};
	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (open_unused_name(file, places[i], name))
			return NULL;
	return error_system(errno,
			    "the output was deleted or overwritten, and no other can be made");
}

struct error *output_file_start_over(struct output_file *file)
{
	close(TAKE_FD(file->fd));
	return open_again(file);
}

static struct error *put_back(struct output_file *file, const char *own_path)
{
	AUTO(close) __attribute__((unused)) int deleted_fd = TAKE_FD(file->fd);
	SCOPED(file_unmap) struct bytes contents = {0};
	TRY(error_wrap(file_map(own_path, &contents), "%s was deleted", file->path));
	TRY(open_again(file));
	TRY(file_write_all(file->fd, file->path, contents));
	log_at(LOG_NOTICE, "the output was deleted while it was being written; it is now %s",
	       file->path);
	return NULL;
}

static struct error *find_or_put_back(struct output_file *file)
{
	char own_path[32], present[PATH_MAX] = "";
	path_of_descriptor(file->fd, own_path);
	if (!is_own_regular_file(file, &(struct stat){0}) || !file->absolute_path ||
	    readlink(own_path, present, sizeof(present) - 1) < 0 ||
	    file_is_same(own_path, file->path))
		return NULL;
	// NFS keeps a deleted file under such a name for as long as it is open.
	if (!file_is_same(own_path, present) || text_starts_with(text_base_name(present), ".nfs"))
		return put_back(file, own_path);
	log_at(LOG_NOTICE, "%s was moved to %s while it was being written", file->path, present);
	char *moved = strdup(present);
	if (!moved)
		return error_no_memory();
	free(file->path);
	file->path = moved;
	return NULL;
}

struct error *output_file_close(struct output_file *file)
{
	TRY(find_or_put_back(file));
	return close(TAKE_FD(file->fd)) != 0 ? error_system(errno, "writing %s", file->path) : NULL;
}

void output_file_fini(struct output_file *file)
{
	if (file->path && file->is_new && !file->is_begun)
		unlink(file->path);
	if (file->path)
		close_at(&file->fd);
	free(file->path);
	free(file->absolute_path);
}
