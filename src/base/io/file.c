#include "base/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/io/input_guard.h"

struct error *file_open_regular(const char *path, int *fd)
{
	// Opening a device can by itself rewind a tape or arm a watchdog.
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s: not a regular file", path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? error_system(errno, "%s", path) : NULL;
}

struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out)
{
	input_guard_note(fd);
	for (size_t total = 0; total <= limit;) {
		size_t step = MAX(total, (size_t)4096);
		uint8_t *room = buffer_room(out, step);
		if (!room)
			return error_no_memory();
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, step));
		if (got < 0)
			return error_system(errno, "reading %s", name);
		if (got == 0)
			return NULL;
		out->size += got;
		total += got;
	}
	return error_new(ERROR_LIMIT, "%s: larger than the limit of %zu bytes", name, limit);
}

struct error *file_read(const char *path, size_t limit, struct buffer *out)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return error_system(errno, "%s", path);
	return file_read_fd(fd, path, limit, out);
}

struct error *file_write_all(int fd, const char *name, struct bytes data)
{
	for (size_t done = 0; done < data.size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, data.data + done, data.size - done));
		if (wrote < 0)
			return error_system(errno, "writing %s", name);
		done += wrote;
	}
	return NULL;
}

static bool leads_to(const char *path, const struct stat *file)
{
	struct stat found;
	return stat(path, &found) == 0 && found.st_dev == file->st_dev &&
	       found.st_ino == file->st_ino;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat file;
	return stat(a, &file) == 0 && leads_to(b, &file);
}

int file_redirected_stream(const char *path)
{
	struct stat stream;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &stream) == 0 && S_ISREG(stream.st_mode) && leads_to(path, &stream))
			return fd;
	return -1;
}
