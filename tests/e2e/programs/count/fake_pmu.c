/* A preloaded library that gives the machine another processor, whose every hardware event counts
 * page faults. Files under the folder "root" stand in for those of /proc and /sys. Each hardware
 * event that opens is appended to the file "opened". These variables describe it:
 *
 *	CPU_OF_4, CPU_OF_10	the one CPU of the PMU of that type; without it, all
 *	JOINS_COUNTERS		a group has room for three events
 *	VECTOR_BYTES		of SVE
 *
 * The PMU of type 10 lacks the generic cache events. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { ATOM = 10 };

__attribute__((constructor)) static void leave_children_alone(void)
{
	unsetenv("LD_PRELOAD");
}

static const char *redirect(const char *path, char room[static PATH_MAX])
{
	snprintf(room, PATH_MAX, "root%s", path);
	bool hides_ours = strstr(path, "/event_source/") || strstr(path, "/midr_el1");
	return *path == '/' && (hides_ours || NEXT(access)(room, F_OK) == 0) ? room : path;
}

int open(const char *file, int oflag, ...)
{
	va_list arguments;
	va_start(arguments, oflag);
	int mode = oflag & O_CREAT ? va_arg(arguments, int) : 0;
	va_end(arguments);
	return NEXT(open)(redirect(file, (char[PATH_MAX]){0}), oflag, mode);
}

int access(const char *name, int type)
{
	return NEXT(access)(redirect(name, (char[PATH_MAX]){0}), type);
}

DIR *opendir(const char *name)
{
	return NEXT(opendir)(redirect(name, (char[PATH_MAX]){0}));
}

static long refuse(int errnum)
{
	errno = errnum;
	return -1;
}

static long open_hardware(struct perf_event_attr attr, int pid, int cpu, int leader, long flags)
{
	static int members;
	bool is_generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
	unsigned pmu = is_generic ? attr.config >> 32 ?: PERF_TYPE_RAW : attr.type;
	const char *own_cpu = getenv(pmu == ATOM ? "CPU_OF_10" : "CPU_OF_4");
	if ((own_cpu && cpu >= 0 && cpu != atoi(own_cpu)) ||
	    (pmu == ATOM && attr.type == PERF_TYPE_HW_CACHE))
		return refuse(ENOENT);
	members = leader < 0 ? 1 : members + 1;
	if (members > 3 && getenv("JOINS_COUNTERS"))
		return refuse(EINVAL);
	int log = openat(AT_FDCWD, "opened", O_WRONLY | O_CREAT | O_APPEND, 0644);
	dprintf(log, "%u:%llx\n", attr.type, attr.config);
	close(log);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	// As a real one, it is enabled wherever the thread is and runs only on its own CPU.
	return NEXT(syscall)(SYS_perf_event_open, &attr, pid, own_cpu ? atoi(own_cpu) : cpu, leader,
			     flags);
}

long syscall(long sysno, ...)
{
	long words[6];
	va_list arguments;
	va_start(arguments, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	const struct perf_event_attr *attr = (const struct perf_event_attr *)words[0];
	if (sysno == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE &&
	    attr->type != PERF_TYPE_BREAKPOINT)
		return open_hardware(*attr, (int)words[1], (int)words[2], (int)words[3], words[4]);
	return NEXT(syscall)(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int prctl(int option, ...)
{
	long words[4];
	va_list arguments;
	va_start(arguments, option);
	for (int i = 0; i < 4; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (option == PR_SVE_GET_VL)
		return getenv("VECTOR_BYTES") ? atoi(getenv("VECTOR_BYTES")) : (int)refuse(EINVAL);
	return NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
}
