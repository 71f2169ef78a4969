#include "base/io/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/text/text.h"

enum { BLOCK_SIZE = 64 << 10 };

struct error *file_open_in_memory(int *fd)
{
	*fd = memfd_create("sonde-import", MFD_CLOEXEC);
	return *fd < 0 ? error_system(errno, "making a file in memory") : NULL;
}

struct error *input_file_open(struct input_file *file, const char *path)
{
	bool is_standard = text_equal(path, "-");
	*file = (struct input_file){.name = is_standard ? "standard input" : path};
	// A named pipe that nobody writes to must read as empty, and not block.
	file->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	if (file->fd < 0 || (!is_standard && fcntl(file->fd, F_SETFL, 0) != 0) ||
	    fstat(file->fd, &status) != 0)
		return error_system(errno, "%s", file->name);
	// A device could go on for ever, so it is no pipe, and mapping it fails.
	file->is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
	return NULL;
}

void input_file_close(struct input_file *file)
{
	if (file->name)
		close_at(&file->fd);
	buffer_fini(&file->start);
}

static struct error *read_more(const struct input_file *file, uint64_t offset, size_t size,
			       struct buffer *out)
{
	uint8_t *room = buffer_room(out, size);
	if (!room)
		return error_no_memory();
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			file->is_pipe ? read(file->fd, room + done, size - done)
				      : pread(file->fd, room + done, size - done, offset + done));
		if (got <= 0)
			return got ? error_system(errno, "reading %s", file->name) : NULL;
		done += got;
		out->size += got;
	}
	return NULL;
}

struct error *input_file_peek(struct input_file *file, size_t size)
{
	return file->is_pipe ? read_more(file, 0, size, &file->start) : NULL;
}

struct error *input_file_read(struct input_file *file, size_t size, struct buffer *out)
{
	size_t before = out->size, peeked = file->position ? 0 : file->start.size;
	if (peeked)
		buffer_put(out, file->start.data, peeked);
	TRY(read_more(file, file->position, size - peeked, out));
	file->position += out->size - before;
	return NULL;
}

struct error *input_file_map(struct input_file *file, uint64_t pipe_limit, struct bytes *out)
{
	if (!file->is_pipe)
		return file_map_fd(file->fd, file->name, out);
	AUTO(close) int copy = -1;
	TRY(file_open_in_memory(&copy));
	SCOPED(buffer_fini) struct buffer block = {0};
	do {
		block.size = 0;
		TRY(input_file_read(file, MAX(file->start.size, BLOCK_SIZE), &block));
		if (file->position > pipe_limit)
			return error_new(
				ERROR_LIMIT,
				"%s: more than the limit of %" PRIu64
				" MiB came through a pipe; save it as a file, and name that",
				file->name, pipe_limit >> 20);
		TRY(file_write_all(copy, file->name, buffer_bytes(&block)));
	} while (block.size);
	return file_map_fd(copy, file->name, out);
}
