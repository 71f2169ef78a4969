/* A file of /proc/PID/task/TID that is read again and again. It stays open only
 * while descriptors are plentiful, so thousands of threads cannot use them up. */
#pragma once

#include "os/procfs.h"

struct thread_file {
	uint32_t pid, tid;
	const char *name;
	int fd;
};

static inline struct thread_file thread_file_named(uint32_t pid, uint32_t tid, const char *name)
{
	return (struct thread_file){.pid = pid, .tid = tid, .name = name, .fd = -1};
}

void thread_file_close(struct thread_file *file);

/* As a string. False with errno set, as when the thread is gone. */
bool thread_file_read(struct thread_file *file, char *text, size_t size);
bool thread_file_read_stat(struct thread_file *file, struct procfs_stat *out);

/* Whether a descriptor with this number leaves enough others. */
bool descriptor_can_be_kept(int fd);
