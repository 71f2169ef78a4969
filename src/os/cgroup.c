#include "os/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/io/file.h"
#include "base/text/text.h"

struct error *cgroup_open(const char *path, int *fd)
{
	static const char *const roots[] = {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/perf_event/",
					    "/sys/fs/cgroup/unified/"};
	for (size_t i = 0; i < COUNT_OF(roots); i++) {
		AUTO(free) char *whole = text_format("%s%s", roots[i], path);
		if (!whole)
			return error_no_memory();
		AUTO(close) int folder = open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct statfs system;
		if (fstatfs(folder, &system) == 0 &&
		    (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC)) {
			*fd = TAKE_FD(folder);
			return NULL;
		}
	}
	return error_new(ERROR_NOT_FOUND,
			 "there is no cgroup %s; /proc/PID/cgroup names that of a process", path);
}

static bool list_own_processes(int fd, pid_list *out)
{
	AUTO(close) int list_fd = openat(fd, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	SCOPED(buffer_fini) struct buffer text = {0};
	error_free(file_read_fd(list_fd, "cgroup.procs", SIZE_MAX, &text));
	char *end = (char *)buffer_text(&text);
	for (const char *at = NULL; end && end != at;) {
		uint32_t pid = strtoul(at = end, &end, 10);
		if (pid && !vec_push(out, pid))
			return false;
	}
	return end;
}

bool cgroup_list_processes(int fd, pid_list *out)
{
	AUTO(free) struct dirent **entries = NULL;
	int count = scandirat(fd, ".", &entries, NULL, NULL);
	bool has_memory = list_own_processes(fd, out);
	for (int i = 0; i < count; i++) {
		AUTO(free) struct dirent *entry = entries[i];
		if (entry->d_type != DT_DIR || text_equal(entry->d_name, ".") ||
		    text_equal(entry->d_name, ".."))
			continue;
		AUTO(close)
		int below = openat(fd, entry->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		has_memory = has_memory && (below < 0 || cgroup_list_processes(below, out));
	}
	return has_memory;
}
