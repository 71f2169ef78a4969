#include "os/futex.h"

#include <linux/futex.h>
#include <stdio.h>
#include <sys/stat.h>

#include "os/procfs.h"

enum {
	LOCK_PI2 = 13, // which headers before Linux 5.14 lack
	// What the word of a lock holds while threads wait for it.
	CONTENDED = 2,
	CONTENDED_IN_LIBGOMP = -1,
	MOST_TID = 1 << 22,
};

/* The start of glibc's pthread_mutex_t, which its static initializers fix for good. */
struct mutex {
	uint32_t word, depth, owner, users, kind;
};

enum {
	MUTEX_TYPE = 3,
	MUTEX_RECURSIVE = 1,
	MUTEX_HAS_TID_IN_WORD = 16 | 32, // robust, or with priority inheritance
	MUTEX_SHARED = 128,
	MUTEX_ELISION = 256 | 512,
};

/* Other locks have the same word, and anything after it. So all the fields must agree. */
static bool is_held_mutex(const struct mutex *mutex)
{
	if (mutex->kind & ~(MUTEX_TYPE | MUTEX_HAS_TID_IN_WORD | MUTEX_SHARED | MUTEX_ELISION) ||
	    !mutex->owner || mutex->owner > MOST_TID || !mutex->users || mutex->users > MOST_TID)
		return false;
	if (mutex->kind & MUTEX_HAS_TID_IN_WORD)
		return (mutex->word & FUTEX_TID_MASK) == mutex->owner;
	return (mutex->word == 1 || mutex->word == CONTENDED) &&
	       (mutex->depth > 0) == ((mutex->kind & MUTEX_TYPE) == MUTEX_RECURSIVE);
}

/* In another pid namespace, the ids that a program stores are not ours. */
static bool shares_our_ids(uint32_t tid)
{
	char path[48];
	struct stat ours, theirs;
	snprintf(path, sizeof(path), "/proc/%u/ns/pid", tid);
	if (stat("/proc/self/ns/pid", &ours) != 0)
		return true;
	return stat(path, &theirs) == 0 && ours.st_ino == theirs.st_ino;
}

static bool is_thread_of(uint32_t pid, uint32_t tid)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%u/task/%u", pid, tid);
	return access(path, F_OK) == 0;
}

struct wait_object futex_object(uint32_t pid, uint32_t tid,
				const struct unwind_registers *registers)
{
	uint64_t runtime_addr = registers_argument(registers, 0);
	int operation = (int)registers_argument(registers, 1), command = operation & FUTEX_CMD_MASK;
	uint32_t value = registers_argument(registers, 2);
	bool inherits = command == FUTEX_LOCK_PI || command == LOCK_PI2;
	if (!inherits && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
		return (struct wait_object){.name = ""};

	struct wait_object object = {.kind = PROFILE_OBJECT_FUTEX,
				     .runtime_addr = runtime_addr,
				     .has_time_limit = registers_argument(registers, 3),
				     .name = ""};
	if (inherits || (command == FUTEX_WAIT &&
			 (value == CONTENDED || value == (uint32_t)CONTENDED_IN_LIBGOMP)))
		object.kind = PROFILE_OBJECT_LOCK;
	struct mutex mutex;
	if ((inherits || value == CONTENDED || value & FUTEX_WAITERS) &&
	    procfs_read_memory(tid, runtime_addr, &mutex, sizeof(mutex)) == sizeof(mutex) &&
	    is_held_mutex(&mutex) && shares_our_ids(tid) &&
	    is_thread_of(mutex.kind & MUTEX_SHARED ? mutex.owner : pid, mutex.owner)) {
		object.kind = PROFILE_OBJECT_LOCK;
		object.holder_tid = mutex.owner;
	}
	// pthread_join waits on the thread's id, which the kernel clears as if it were shared.
	if (object.kind == PROFILE_OBJECT_FUTEX && !(operation & FUTEX_PRIVATE_FLAG) && value &&
	    value != tid && is_thread_of(pid, value) && shares_our_ids(tid))
		return (struct wait_object){.kind = PROFILE_OBJECT_THREAD,
					    .holder_tid = value,
					    .has_time_limit = object.has_time_limit,
					    .name = ""};
	return object;
}
