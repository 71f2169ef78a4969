#include "base/io/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/text/text.h"

struct error *file_open_in_memory(int *fd)
{
	*fd = memfd_create("sonde-import", MFD_CLOEXEC);
	return *fd < 0 ? error_system(errno, "making a file in memory") : NULL;
}

/* A device could go on for ever, so only a pipe is read to its end. */
static struct error *map_descriptor(int fd, const char *path, struct bytes *out)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return file_map_fd(fd, path, out);
	AUTO(close) int copy = -1;
	TRY(file_open_in_memory(&copy));
	uint8_t block[64 << 10];
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block))));)
		TRY(size < 0 ? error_system(errno, "%s", path)
			     : file_write_all(copy, path, (struct bytes){block, size}));
	return file_map_fd(copy, path, out);
}

struct error *input_file_map(const char *path, struct bytes *out)
{
	if (text_equal(path, "-"))
		return map_descriptor(STDIN_FILENO, "standard input", out);
	// A named pipe that nobody writes to must read as empty, and not block.
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fcntl(fd, F_SETFL, 0) != 0)
		return error_system(errno, "%s", path);
	return map_descriptor(fd, path, out);
}
