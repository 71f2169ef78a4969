/* What /proc says of a process. Any of it may be gone by the time that we
 * look, so a miss is no error; but see resource_errors.h. A thread's id serves as `pid` too. */
#pragma once

#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/containers/vec.h"
#include "base/io/buffer.h"
#include "os/raw_map.h"

typedef VEC(uint32_t) pid_list;

/* What the kernel puts after the path of a file that has been unlinked. */
#define PROCFS_DELETED " (deleted)"

/* Opens /proc/PID/NAME, or gives -1. */
int procfs_open(uint32_t pid, const char *name, int flags);

/* The same for /proc/PID/task/TID/NAME, read-only, whose figures leave out other threads. */
int procfs_open_thread(uint32_t pid, uint32_t tid, const char *name);

/* The whole of /proc/PID/NAME as a string in `buffer`, or NULL. */
const char *procfs_read(uint32_t pid, const char *name, struct buffer *buffer);

/* Reads a short file again from its start, as a string. */
bool procfs_reread(int fd, char *text, size_t size);

/* The last number on the line of /proc/PID/status that begins with `key`, or `otherwise`. */
uint64_t procfs_status_number(const char *status, const char *key, int base, uint64_t otherwise);

/* The number in a file such as /proc/sys/kernel/perf_event_paranoid, or `otherwise`. */
long procfs_setting(const char *path, long otherwise);

struct procfs_stat {
	char name[64];
	char state;
	uint32_t parent_pid, cpu, thread_count;
	uint64_t minor_faults, major_faults;
	int exit_signal;
	bool is_exiting;
	bool has_terminal;
	bool is_32bit; // its stack begins below 4 GB
	uint64_t user_ns, system_ns;
	uint64_t start_ns; // since boot
	uint64_t layout;   // differs after an exec, unless the image and its addresses are the same
};

enum { PROCFS_STAT_SIZE = 1024 };

/* From the text of a stat file, or from one that is open. */
bool procfs_parse_stat(char *text, struct procfs_stat *out);
bool procfs_read_stat(int fd, struct procfs_stat *out);
bool procfs_stat_of(uint32_t pid, struct procfs_stat *out);

/* The letter that ps shows, or 0. */
char procfs_thread_state(uint32_t pid, uint32_t tid);

bool procfs_is_stopped(uint32_t pid);

/* Whether some thread of the process has yet to exit. */
bool procfs_is_alive(uint32_t pid);

/* These append, and are false without memory. */
MUST_USE bool procfs_list_processes(pid_list *out);
MUST_USE bool procfs_list_threads(uint32_t pid, pid_list *out);
MUST_USE bool procfs_list_children(uint32_t pid, pid_list *out);

/* Takes the next line from the text of a maps file, which it cuts up. False at the end. */
bool procfs_next_map(char **text, struct raw_map *map, bool *is_executable);

/* Copies from the memory of a live process, as far as it can be read. */
size_t procfs_read_memory(uint32_t pid, uint64_t runtime_addr, void *buffer, size_t size);

/* The same for several ranges, end to end and in one call. It stops at the first that fails. */
size_t procfs_read_ranges(uint32_t pid, const struct iovec *ranges, size_t count, void *buffer,
			  size_t size);

/* For a state of /proc/PID/stat, or 0 for a task that has none any more. */
static inline bool procfs_state_has_ended(char state)
{
	return !state || state == 'Z' || state == 'X';
}
