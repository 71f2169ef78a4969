/* A preloaded library that makes the kernel seem to be Linux 4.18, built without
 * CONFIG_PROC_CHILDREN, in a container without /sys. The variable WITHOUT names one more
 * thing that is missing: a file, or "inherit_stat".
 * It appends each refusal to the file "refusals". */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

// What linux/perf_event.h had then.
enum { ATTR_SIZE = 112, FLAG_BITS = 29, SAMPLE_BITS = 20, FORMAT_BITS = 4, SOFTWARE_EVENTS = 11 };

__attribute__((constructor)) static void leave_children_alone(void)
{
	unsetenv("LD_PRELOAD");
}

static int refuse(const char *what, int errnum)
{
	int fd = openat(AT_FDCWD, "refusals", O_WRONLY | O_CREAT | O_APPEND, 0644);
	dprintf(fd, "%s\n", what);
	close(fd);
	errno = errnum;
	return -1;
}

static bool is_without(const char *name)
{
	return strcmp(name, getenv("WITHOUT") ?: "/") == 0;
}

static int check(const struct perf_event_attr *attr)
{
	__u64 flags;
	memcpy(&flags, &attr->read_format + 1, sizeof(flags));
	for (size_t i = ATTR_SIZE; i < attr->size; i++)
		if (((const char *)attr)[i])
			return refuse("size", E2BIG);
	if (flags >> FLAG_BITS)
		return refuse("flags", EINVAL);
	if (attr->sample_type >> SAMPLE_BITS)
		return refuse("sample_type", EINVAL);
	if (attr->read_format >> FORMAT_BITS)
		return refuse("read_format", EINVAL);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config >= SOFTWARE_EVENTS)
		return refuse("config", ENOENT);
	return 0;
}

long syscall(long sysno, ...)
{
	long words[6];
	va_list arguments;
	va_start(arguments, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (sysno > SYS_rseq)
		return refuse("system call", ENOSYS);
	struct perf_event_attr attr;
	if (sysno == SYS_perf_event_open) {
		attr = *(const struct perf_event_attr *)words[0];
		if (check(&attr) != 0)
			return -1;
		attr.inherit_stat &= !is_without("inherit_stat");
		words[0] = (long)&attr;
	}
	return NEXT(syscall)(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static bool is_missing(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	return strncmp(path, "/sys/", 5) == 0 || strcmp(name, "children") == 0 ||
	       strcmp(name, "timens_offsets") == 0 || is_without(name);
}

int open(const char *file, int oflag, ...)
{
	va_list arguments;
	va_start(arguments, oflag);
	int mode = oflag & O_CREAT ? va_arg(arguments, int) : 0;
	va_end(arguments);
	return is_missing(file) ? refuse(file, ENOENT) : NEXT(open)(file, oflag, mode);
}

int access(const char *name, int type)
{
	return is_missing(name) ? refuse(name, ENOENT) : NEXT(access)(name, type);
}
