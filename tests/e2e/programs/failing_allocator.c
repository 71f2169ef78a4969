/* A preloaded library that fails the FAIL_AT-th allocation, and with FAIL_ON all later ones.
 * At exit it writes their number to the file FAIL_COUNT. Children are left alone. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static long seen, fail_at;
static bool persistent;
static pid_t target;
static const char *count_path;
static __thread __attribute__((tls_model("initial-exec"))) bool is_spared;

#define NEXT(function)                                       \
	({                                                   \
		static __typeof__(&function) next_;          \
		if (!next_)                                  \
			next_ = dlsym(RTLD_NEXT, #function); \
		next_;                                       \
	})

__attribute__((constructor)) static void arm(void)
{
	const char *at = getenv("FAIL_AT");
	fail_at = at ? strtol(at, NULL, 10) : 0;
	persistent = getenv("FAIL_ON");
	count_path = getenv("FAIL_COUNT");
	unsetenv("LD_PRELOAD");
	target = getpid();
}

__attribute__((destructor)) static void write_count(void)
{
	if (getpid() != target || !count_path)
		return;
	int fd = open(count_path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	dprintf(fd, "%ld", seen);
	close(fd);
}

static bool fails(void)
{
	if (!target || is_spared || getpid() != target)
		return false;
	long number = __atomic_add_fetch(&seen, 1, __ATOMIC_RELAXED);
	if (!fail_at || number < fail_at || (number > fail_at && !persistent))
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : NEXT(calloc)(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : NEXT(realloc)(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails() ? NULL : NEXT(aligned_alloc)(alignment, size);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	if ((flags & MAP_ANONYMOUS) && fails())
		return MAP_FAILED;
	return NEXT(mmap)(addr, len, prot, flags, fd, offset);
}

/* ASan calls this as a thread starts, and aborts if it fails. */
int pthread_getattr_np(pthread_t th, pthread_attr_t *attr)
{
	is_spared = true;
	int result = NEXT(pthread_getattr_np)(th, attr);
	is_spared = false;
	return result;
}
