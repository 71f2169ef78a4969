#include "base/io/file_map.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/io/input_guard.h"

enum { LARGEST_COPY = 64 << 20 };

/* Lies in a page of its own, right after the file's. */
struct mapping {
	char terminator;
	atomic_bool is_cut, is_heeded, is_detached;
	struct bytes bytes;
	LIST_ENTRY(mapping) others;
	char name[1024];
};

/* The handler may take the lock: a fault comes from reading a file, which no holder does. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mapping) mappings;
static char unreported_name[sizeof((struct mapping){0}.name)]; // of one that is gone
static struct sigaction earlier_action;
static pthread_once_t guard_once = PTHREAD_ONCE_INIT;
static atomic_bool is_guarded;
static bool guards_all; // a program has asked for that

static size_t whole_pages(size_t size)
{
	return roundup(size, (size_t)getpagesize());
}

static struct mapping *mapping_of(struct bytes mapped)
{
	return (struct mapping *)(mapped.data + whole_pages(mapped.size));
}

static void *map_zeros(const void *at, size_t size, int protection, int flags)
{
	return mmap((void *)at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

struct error *file_map_fd(int fd, const char *name, struct bytes *out)
{
	*out = (struct bytes){0};
	struct stat status;
	if (fstat(fd, &status) != 0)
		return error_system(errno, "%s", name);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s: not a regular file", name);
	input_guard_note(fd);
	if (status.st_size == 0)
		return NULL;

	size_t total = whole_pages(status.st_size) + sizeof(struct mapping);
	struct bytes bytes = {mmap(NULL, total, PROT_READ, MAP_PRIVATE, fd, 0), status.st_size};
	if (bytes.data == MAP_FAILED)
		return error_system(errno, "mapping %s", name);
	struct mapping *mapping =
		map_zeros(mapping_of(bytes), sizeof(*mapping), PROT_READ | PROT_WRITE, MAP_FIXED);
	if (mapping == MAP_FAILED) {
		munmap((void *)bytes.data, total);
		return error_no_memory();
	}
	mapping->bytes = *out = bytes;
	snprintf(mapping->name, sizeof(mapping->name), "%s", name);
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&mappings, mapping, others);
	pthread_mutex_unlock(&lock);
	return NULL;
}

struct error *file_map(const char *path, struct bytes *out)
{
	*out = (struct bytes){0};
	AUTO(close) int fd = -1;
	return file_open_regular(path, &fd) ?: file_map_fd(fd, path, out);
}

/* Needs the lock. */
static void note_if_unreported(const struct mapping *mapping)
{
	if (mapping->is_cut && !mapping->is_heeded)
		memcpy(unreported_name, mapping->name, sizeof(unreported_name));
}

void file_unmap(struct bytes *mapped)
{
	if (!mapped->data)
		return;
	struct mapping *mapping = mapping_of(*mapped);
	pthread_mutex_lock(&lock);
	LIST_REMOVE(mapping, others);
	note_if_unreported(mapping);
	pthread_mutex_unlock(&lock);
	munmap((void *)mapped->data, whole_pages(mapped->size) + sizeof(*mapping));
	*mapped = (struct bytes){0};
}

static bool cut_mapping_at(const void *addr)
{
	bool is_mended = false;
	pthread_mutex_lock(&lock);
	for (struct mapping *mapping = LIST_FIRST(&mappings); mapping;
	     mapping = LIST_NEXT(mapping, others)) {
		struct bytes bytes = mapping->bytes;
		if ((uintptr_t)addr - (uintptr_t)bytes.data < whole_pages(bytes.size)) {
			mapping->is_cut = true;
			is_mended = map_zeros(bytes.data, bytes.size, PROT_READ, MAP_FIXED) !=
				    MAP_FAILED;
		}
	}
	pthread_mutex_unlock(&lock);
	return is_mended;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	bool is_ours = info->si_code == BUS_ADRERR && cut_mapping_at(info->si_addr);
	errno = saved_errno;
	if (is_ours)
		return;
	if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_flags & SA_RESETHAND) {
		sigaction(number, &earlier_action, NULL);
		raise(number);
	} else if (earlier_action.sa_flags & SA_SIGINFO) {
		earlier_action.sa_sigaction(number, info, context);
	} else {
		earlier_action.sa_handler(number);
	}
}

static void install_guard(void)
{
	// exec resets a handler, but keeps a signal ignored.
	if (sigaction(SIGBUS, NULL, &earlier_action) != 0 || earlier_action.sa_handler == SIG_IGN)
		return;
	struct sigaction action = {.sa_sigaction = on_bus_error,
				   .sa_mask = earlier_action.sa_mask,
				   .sa_flags =
					   SA_SIGINFO | SA_ONSTACK |
					   (earlier_action.sa_flags & (SA_NODEFER | SA_RESTART))};
	is_guarded = sigaction(SIGBUS, &action, NULL) == 0;
}

void file_guard_mappings(void)
{
	pthread_once(&guard_once, install_guard);
	guards_all = is_guarded;
}

bool file_mapping_was_cut(struct bytes mapped)
{
	if (!mapped.data)
		return false;
	struct mapping *mapping = mapping_of(mapped);
	// The page that is lost first. The rest of the one before it turns to zeros unannounced.
	if (is_guarded)
		(void)*(const volatile uint8_t *)&mapped.data[mapped.size - 1];
	if (!mapping->is_cut)
		return false;
	mapping->is_heeded = true;
	return true;
}

struct error *file_unreported_cut(void)
{
	pthread_mutex_lock(&lock);
	for (const struct mapping *mapping = LIST_FIRST(&mappings); mapping;
	     mapping = LIST_NEXT(mapping, others))
		note_if_unreported(mapping);
	struct error *err = NULL;
	if (*unreported_name)
		err = error_new(ERROR_OTHER,
				"%s was truncated while it was being read; do not trust the result",
				unreported_name);
	pthread_mutex_unlock(&lock);
	return err;
}

bool file_mapping_detach(struct bytes mapped)
{
	if (!mapped.data || !is_guarded)
		return file_mapping_is_detached(mapped);
	void *copy = map_zeros(NULL, mapped.size, PROT_READ | PROT_WRITE, MAP_POPULATE);
	if (copy == MAP_FAILED)
		return false;
	memcpy(copy, mapped.data, mapped.size);
	if (mapping_of(mapped)->is_cut ||
	    mremap(copy, mapped.size, mapped.size, MREMAP_MAYMOVE | MREMAP_FIXED, mapped.data) ==
		    MAP_FAILED) {
		munmap(copy, mapped.size);
		return false;
	}
	mapping_of(mapped)->is_detached = true;
	return true;
}

struct error *file_mapping_secure(struct bytes mapped, int fd)
{
	if (mapped.size > LARGEST_COPY)
		pthread_once(&guard_once, install_guard);
	if (!mapped.data || guards_all || mapped.size > LARGEST_COPY)
		return NULL;
	struct mapping *mapping = mapping_of(mapped);
	uint8_t *copy = map_zeros(mapped.data, mapped.size, PROT_READ | PROT_WRITE,
				  MAP_FIXED | MAP_POPULATE);
	if (copy == MAP_FAILED)
		return error_no_memory();
	for (size_t done = 0; done < mapped.size;) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, copy + done, mapped.size - done, done));
		if (got < 0)
			return error_system(errno, "reading %s", mapping->name);
		if (got == 0)
			return error_new(ERROR_OTHER, "%s was truncated while it was being read",
					 mapping->name);
		done += got;
	}
	mapping->is_detached = true;
	return NULL;
}

bool file_mapping_is_detached(struct bytes mapped)
{
	return !mapped.data || mapping_of(mapped)->is_detached;
}
