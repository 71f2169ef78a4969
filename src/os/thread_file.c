#include "os/thread_file.h"

#include <limits.h>

bool descriptor_can_be_kept(int fd)
{
	return fd < _POSIX_OPEN_MAX / 2 || fd < sysconf(_SC_OPEN_MAX) * 3 / 4;
}

void thread_file_close(struct thread_file *file)
{
	close_at(&file->fd);
	file->fd = -1;
}

bool thread_file_read(struct thread_file *file, char *text, size_t size)
{
	if (file->fd >= 0)
		return procfs_reread(file->fd, text, size);
	file->fd = procfs_open_thread(file->pid, file->tid, file->name);
	bool is_read = file->fd >= 0 && procfs_reread(file->fd, text, size);
	if (!descriptor_can_be_kept(file->fd))
		thread_file_close(file);
	return is_read;
}

bool thread_file_read_stat(struct thread_file *file, struct procfs_stat *out)
{
	char text[PROCFS_STAT_SIZE];
	return thread_file_read(file, text, sizeof(text)) && procfs_parse_stat(text, out);
}
