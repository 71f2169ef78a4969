#include "os/wait_object.h"

#include <fcntl.h>
#include <poll.h>

#include "base/text/text.h"
#include "os/descriptor.h"
#include "os/futex.h"
#include "os/procfs.h"

/* How a call's arguments tell its object. */
enum form {
	BY_NAME,     // they need not
	BY_FD,	     // the first is a descriptor
	BY_THIRD_FD, // it moves data to that one
	BY_SOCKET,
	BY_PATH,
	BY_PATH_AT, // a directory's descriptor, and a path from there
	BY_POLL,
	BY_SELECT,
	BY_FUTEX,
};

struct call_rule {
	const char *calls; // each between spaces
	enum form form;
	enum profile_object_kind kind; // if the arguments say no more
};

/* Not close, whose descriptor is gone and may be another's by the time that it waits. */
static const struct call_rule rules[] = {
	{" futex ", BY_FUTEX, PROFILE_OBJECT_FUTEX},
	{" read write pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2 fsync fdatasync"
	 " sync_file_range syncfs fallocate ftruncate fadvise64 readahead lseek fstat getdents64"
	 " flock fcntl ioctl sendfile vmsplice ",
	 BY_FD, PROFILE_OBJECT_DESCRIPTOR},
	{" recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg accept accept4 connect ", BY_SOCKET,
	 PROFILE_OBJECT_SOCKET},
	{" epoll_wait epoll_pwait epoll_pwait2 io_getevents io_pgetevents io_uring_enter ", BY_NAME,
	 PROFILE_OBJECT_EVENTS},
	{" nanosleep clock_nanosleep ", BY_NAME, PROFILE_OBJECT_TIMER},
	{" poll ppoll ", BY_POLL, PROFILE_OBJECT_EVENTS},
	{" select pselect6 ", BY_SELECT, PROFILE_OBJECT_EVENTS},
	{" copy_file_range splice ", BY_THIRD_FD, PROFILE_OBJECT_DESCRIPTOR},
	{" open creat stat lstat access unlink rename mkdir rmdir truncate ", BY_PATH,
	 PROFILE_OBJECT_DESCRIPTOR},
	{" openat openat2 newfstatat statx faccessat faccessat2 unlinkat renameat renameat2"
	 " mkdirat ",
	 BY_PATH_AT, PROFILE_OBJECT_DESCRIPTOR},
	{" wait4 waitid vfork ", BY_NAME, PROFILE_OBJECT_CHILD},
	{" pause rt_sigsuspend rt_sigtimedwait ", BY_NAME, PROFILE_OBJECT_SIGNAL},
	{" semop semtimedop ", BY_NAME, PROFILE_OBJECT_SEMAPHORE},
};

static struct call_rule rule_of(const char *call)
{
	char word[40];
	snprintf(word, sizeof(word), " %s ", call ?: "");
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (strstr(rules[i].calls, word))
			return rules[i];
	return (struct call_rule){.form = BY_NAME};
}

static int descriptor_argument(enum form form, const struct unwind_registers *registers)
{
	return (int)registers_argument(registers, form == BY_THIRD_FD ? 2 : 0);
}

enum call_target wait_object_target(const char *call, const struct unwind_registers *registers,
				    int *fd)
{
	enum form form = rule_of(call).form;
	*fd = descriptor_argument(form, registers);
	if (form == BY_PATH || form == BY_PATH_AT)
		return CALL_ON_PATH;
	if (form == BY_SOCKET)
		return CALL_ON_SOCKET;
	return form == BY_FD || form == BY_THIRD_FD ? CALL_ON_DESCRIPTOR : CALL_ON_OTHER;
}

/* These leave *object alone if they cannot tell. */
static void find_descriptor(uint32_t tid, int fd, char *room, struct wait_object *object)
{
	if (fd < 0 || !descriptor_read_link(tid, fd, room))
		return;
	struct wait_object found = descriptor_object(tid, fd, room);
	// Another thread may have closed it under the call.
	if (object->kind != PROFILE_OBJECT_SOCKET || found.kind == object->kind)
		*object = found;
}

static void find_path(uint32_t tid, int directory, uint64_t runtime_addr, char *room,
		      struct wait_object *object)
{
	char path[PATH_MAX];
	if (!memchr(path, 0, procfs_read_memory(tid, runtime_addr, path, sizeof(path))))
		return;
	if (!path[0]) {
		find_descriptor(tid, directory, room, object);
		return;
	}
	room[0] = 0;
	if (path[0] != '/' && !descriptor_read_link(tid, directory, room))
		return;
	size_t length = strlen(room);
	const char *rest = text_starts_with(path, "./") ? path + 2 : path;
	int added = snprintf(room + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "", rest);
	if (length + added < PATH_MAX)
		*object = (struct wait_object){.kind = PROFILE_OBJECT_FILE, .name = room};
}

static void find_polled(uint32_t tid, const struct unwind_registers *registers, char *room,
			struct wait_object *object)
{
	uint32_t count = registers_argument(registers, 1);
	struct pollfd only;
	if (!count)
		object->kind = PROFILE_OBJECT_TIMER;
	if (count == 1 && procfs_read_memory(tid, registers_argument(registers, 0), &only,
					     sizeof(only)) == sizeof(only))
		find_descriptor(tid, only.fd, room, object);
}

struct wait_object wait_object_find(uint32_t pid, uint32_t tid, const struct stopped_thread *thread,
				    char room[static PATH_MAX])
{
	const struct unwind_registers *registers = &thread->registers;
	struct call_rule rule = rule_of(thread->is_32bit ? NULL : syscall_name(thread->syscall));
	struct wait_object object = {.kind = rule.kind, .name = ""};
	int fd = descriptor_argument(rule.form, registers);
	switch (rule.form) {
	case BY_FD:
	case BY_THIRD_FD:
	case BY_SOCKET:
		find_descriptor(tid, fd, room, &object);
		break;
	case BY_PATH:
		find_path(tid, AT_FDCWD, registers_argument(registers, 0), room, &object);
		break;
	case BY_PATH_AT:
		find_path(tid, fd, registers_argument(registers, 1), room, &object);
		break;
	case BY_POLL:
		find_polled(tid, registers, room, &object);
		break;
	case BY_SELECT:
		object.kind = fd ? object.kind : PROFILE_OBJECT_TIMER;
		break;
	case BY_FUTEX:
		return futex_object(pid, tid, registers);
	case BY_NAME:
		break;
	}
	return object;
}
