#include "os/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/containers/hash.h"
#include "base/io/file.h"
#include "base/text/text.h"
#include "os/resource_errors.h"

enum { LARGEST_FILE = 256 << 20, EXITING_FLAG = 4 /* PF_EXITING */ };

int procfs_open(uint32_t pid, const char *name, int flags)
{
	char path[128];
	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	int fd = open(path, flags | O_CLOEXEC);
	if (fd < 0)
		resource_errors_remember_errno(errno);
	return fd;
}

int procfs_open_thread(uint32_t pid, uint32_t tid, const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "task/%u/%s", tid, name);
	return procfs_open(pid, path, O_RDONLY);
}

/* Takes the descriptor over. */
static const char *read_all(int opened, struct buffer *buffer)
{
	AUTO(close) int fd = opened;
	if (fd < 0)
		return NULL;
	buffer->size = 0;
	AUTO(error_free) struct error *err = file_read_fd(fd, "/proc", LARGEST_FILE, buffer);
	const char *text = err ? NULL : buffer_text(buffer);
	resource_errors_remember(buffer->failed ? error_no_memory() : err);
	return text;
}

const char *procfs_read(uint32_t pid, const char *name, struct buffer *buffer)
{
	return read_all(procfs_open(pid, name, O_RDONLY), buffer);
}

bool procfs_reread(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);
	text[MAX(length, 0)] = 0;
	return length > 0;
}

uint64_t procfs_status_number(const char *status, const char *key, int base, uint64_t otherwise)
{
	for (const char *line = status; line && (line = strchr(line, '\n'));) {
		if (text_starts_with(++line, key)) {
			const char *last_tab = memrchr(line, '\t', strcspn(line, "\n"));
			return last_tab ? strtoull(last_tab, NULL, base) : otherwise;
		}
	}
	return otherwise;
}

long procfs_setting(const char *path, long otherwise)
{
	char text[32];
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return procfs_reread(fd, text, sizeof(text)) ? strtol(text, NULL, 10) : otherwise;
}

bool procfs_parse_stat(char *text, struct procfs_stat *out)
{
	// Numbered as in proc(5).
	enum {
		PPID = 4,
		TERMINAL = 7,
		FLAGS = 9,
		MINOR_FAULTS,
		MAJOR_FAULTS = 12,
		UTIME = 14,
		STIME,
		THREADS = 20,
		START_TIME = 22,
		START_CODE = 26,
		END_CODE,
		START_STACK
	};
	enum { EXIT_SIGNAL = 38, PROCESSOR };
	// The name may hold parentheses and spaces itself.
	char *open = strchr(text, '('), *close = strrchr(text, ')');
	if (!open || !close || close < open || strlen(close) < 3)
		return false;
	uint64_t fields[PROCESSOR + 1], tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
	char *rest = close + 3;
	for (int i = PPID; i <= PROCESSOR; i++)
		fields[i] = strtoull(rest, &rest, 10);
	*out = (struct procfs_stat){
		.state = close[2],
		.parent_pid = fields[PPID],
		.cpu = fields[PROCESSOR],
		.thread_count = fields[THREADS],
		.minor_faults = fields[MINOR_FAULTS],
		.major_faults = fields[MAJOR_FAULTS],
		.has_terminal = fields[TERMINAL],
		.is_exiting = fields[FLAGS] & EXITING_FLAG,
		.is_32bit = fields[START_STACK] && fields[START_STACK] <= UINT32_MAX,
		.exit_signal = fields[EXIT_SIGNAL],
		.user_ns = fields[UTIME] * tick_ns,
		.system_ns = fields[STIME] * tick_ns,
		.start_ns = fields[START_TIME] * tick_ns,
		// All zero while an exec is under way, or the process is ending.
		.layout = fields[START_CODE] && fields[START_STACK]
				  ? hash_pair(fields[END_CODE], fields[START_STACK])
				  : 0,
	};
	snprintf(out->name, sizeof(out->name), "%.*s", (int)(close - open - 1), open + 1);
	return true;
}

bool procfs_read_stat(int fd, struct procfs_stat *out)
{
	char text[PROCFS_STAT_SIZE];
	return procfs_reread(fd, text, sizeof(text)) && procfs_parse_stat(text, out);
}

bool procfs_stat_of(uint32_t pid, struct procfs_stat *out)
{
	AUTO(close) int fd = procfs_open(pid, "stat", O_RDONLY);
	return procfs_read_stat(fd, out);
}

char procfs_thread_state(uint32_t pid, uint32_t tid)
{
	struct procfs_stat stat = {0};
	AUTO(close) int fd = procfs_open_thread(pid, tid, "stat");
	procfs_read_stat(fd, &stat);
	return stat.state;
}

bool procfs_is_stopped(uint32_t pid)
{
	return procfs_thread_state(pid, pid) == 'T';
}

bool procfs_is_alive(uint32_t pid)
{
	struct procfs_stat stat;
	AUTO(close) int fd = procfs_open(pid, "stat", O_RDONLY);
	if (fd < 0)
		return resource_errors_remember_errno(errno) && kill((pid_t)pid, 0) == 0;
	// A leader that has exited stays a zombie while its other threads run.
	return procfs_read_stat(fd, &stat) && (stat.state != 'Z' || stat.thread_count > 1);
}

/* Appends the names in a folder that are numbers. */
static bool list_ids(const char *path, pid_list *out)
{
	DIR *folder = opendir(path);
	if (!folder) {
		resource_errors_remember_errno(errno);
		return true;
	}
	bool has_memory = true;
	for (struct dirent *entry; has_memory && (entry = readdir(folder));) {
		uint32_t id = strtoul(entry->d_name, NULL, 10);
		has_memory = !id || vec_push(out, id);
	}
	closedir(folder);
	return has_memory;
}

bool procfs_list_processes(pid_list *out)
{
	return list_ids("/proc", out);
}

bool procfs_list_threads(uint32_t pid, pid_list *out)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	return list_ids(path, out);
}

/* For a kernel without CONFIG_PROC_CHILDREN. */
static bool search_for_children(uint32_t pid, pid_list *out)
{
	SCOPED(vec_fini) pid_list all = {0};
	bool has_memory = procfs_list_processes(&all);
	struct procfs_stat stat;
	vec_each(other, &all)
		if (procfs_stat_of(*other, &stat) && stat.parent_pid == pid)
			has_memory = has_memory && vec_push(out, *other);
	return has_memory;
}

bool procfs_list_children(uint32_t pid, pid_list *out)
{
	if (access("/proc/thread-self/children", F_OK) != 0)
		return search_for_children(pid, out);
	SCOPED(vec_fini) pid_list threads = {0};
	SCOPED(buffer_fini) struct buffer buffer = {0};
	bool has_memory = procfs_list_threads(pid, &threads);
	vec_each(tid, &threads) {
		char *rest = (char *)read_all(procfs_open_thread(pid, *tid, "children"), &buffer);
		for (uint32_t child; rest && (child = strtoul(rest, &rest, 10));)
			has_memory = has_memory && vec_push(out, child);
	}
	return has_memory;
}

bool procfs_next_map(char **text, struct raw_map *map, bool *is_executable)
{
	char *line = strsep(text, "\n"), permissions[5];
	unsigned major, minor;
	int path_at = 0;
	*map = (struct raw_map){0};
	if (!line || sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			    &map->start, &map->end, permissions, &map->file_offset, &major, &minor,
			    &map->inode, &path_at) != 7)
		return false;
	map->device = makedev(major, minor);
	map->path = line + path_at;
	*is_executable = strchr(permissions, 'x');
	return true;
}

size_t procfs_read_ranges(uint32_t pid, const struct iovec *ranges, size_t count, void *buffer,
			  size_t size)
{
	// The manual promises no partial copy of one range, but the kernel makes it page by page.
	ssize_t got = process_vm_readv(pid, &(struct iovec){buffer, size}, 1, ranges, count, 0);
	return MAX(got, 0);
}

size_t procfs_read_memory(uint32_t pid, uint64_t runtime_addr, void *buffer, size_t size)
{
	return procfs_read_ranges(pid, &(struct iovec){(void *)runtime_addr, size}, 1, buffer,
				  size);
}
