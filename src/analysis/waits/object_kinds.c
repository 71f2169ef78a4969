#include "analysis/waits/object_kinds.h"

#include "analysis/source/frame_kinds.h"
#include "base/text/text.h"

enum { INNERMOST_FRAMES = 8 };

const char *const object_kind_names[PROFILE_OBJECT_KIND_COUNT] = {
	[PROFILE_OBJECT_UNKNOWN] = "unknown",	  [PROFILE_OBJECT_DESCRIPTOR] = "unidentified",
	[PROFILE_OBJECT_FILE] = "file",		  [PROFILE_OBJECT_SOCKET] = "socket",
	[PROFILE_OBJECT_PIPE] = "pipe",		  [PROFILE_OBJECT_TERMINAL] = "terminal",
	[PROFILE_OBJECT_LOCK] = "lock",		  [PROFILE_OBJECT_RWLOCK] = "rwlock",
	[PROFILE_OBJECT_CONDITION] = "condition", [PROFILE_OBJECT_SEMAPHORE] = "semaphore",
	[PROFILE_OBJECT_BARRIER] = "barrier",	  [PROFILE_OBJECT_FUTEX] = "futex",
	[PROFILE_OBJECT_EVENTS] = "events",	  [PROFILE_OBJECT_TIMER] = "timer",
	[PROFILE_OBJECT_CHILD] = "child",	  [PROFILE_OBJECT_THREAD] = "thread",
	[PROFILE_OBJECT_SIGNAL] = "signal",
};

/* The C library's, Rust's, Go's, PostgreSQL's and Java's. */
bool function_takes_lock(const char *name)
{
	if (!strstr(name, "ock"))
		return text_starts_with(name, "ObjectMonitor::enter");
	return text_equal(name, "s_lock") ||
	       text_has_any(name, ANY_OF("pthread_mutex_", "pthread_rwlock_", "pthread_spin_lock",
					 "lll_lock_wait", "lock_contended", "Mutex).lockSlow",
					 "LWLockAcquire", "WaitOnLock"));
}

static enum profile_object_kind kind_by_function(const char *name)
{
	static const struct {
		const char *part;
		enum profile_object_kind kind;
	} parts[] = {
		{"pthread_rwlock_", PROFILE_OBJECT_RWLOCK},
		{"pthread_cond_", PROFILE_OBJECT_CONDITION},
		{"sem_wait", PROFILE_OBJECT_SEMAPHORE},
		{"sem_timedwait", PROFILE_OBJECT_SEMAPHORE},
		{"sem_clockwait", PROFILE_OBJECT_SEMAPHORE},
		{"_barrier_wait", PROFILE_OBJECT_BARRIER},
	};
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strstr(name, parts[i].part))
			return parts[i].kind;
	return function_takes_lock(name) ? PROFILE_OBJECT_LOCK : PROFILE_OBJECT_UNKNOWN;
}

/* The outermost function decides, since locks and barriers are often built on conditions. */
static enum profile_object_kind kind_by_stack(const struct profile *profile, uint32_t row)
{
	enum profile_object_kind kind = PROFILE_OBJECT_UNKNOWN;
	struct profile_stack stack = profile->stacks.items[row];
	for (int i = 0; i < INNERMOST_FRAMES && stack.parent != NO_INDEX; i++) {
		for (uint32_t location = profile->frames.items[stack.frame].location;
		     location != NO_INDEX; location = profile->locations.items[location].caller)
			kind = kind_by_function(profile_text(
				       profile, profile_function_at(profile, location)->name))
				       ?: kind;
		stack = profile->stacks.items[stack.parent];
	}
	return kind;
}

/* PROFILE_OBJECT_UNKNOWN if the stack does not tell. */
static enum profile_object_kind kind_of_futex(const struct profile *profile, uint32_t stack)
{
	enum profile_object_kind kind = kind_by_stack(profile, stack);
	bool may_be_of_script = !kind || kind == PROFILE_OBJECT_SEMAPHORE;
	return may_be_of_script && script_takes_lock(profile, stack) ? PROFILE_OBJECT_LOCK : kind;
}

static bool is_bare_futex(const struct profile_wait *wait)
{
	return !wait->holder_tid &&
	       (wait->kind == PROFILE_OBJECT_FUTEX || wait->kind == PROFILE_OBJECT_LOCK);
}

enum profile_object_kind object_kind_of(const struct profile *profile,
					const struct profile_wait *wait)
{
	if (wait->kind >= PROFILE_OBJECT_KIND_COUNT)
		return PROFILE_OBJECT_UNKNOWN;
	if (!is_bare_futex(wait))
		return wait->kind;
	enum profile_object_kind kind = kind_of_futex(profile, wait->activity.stack);
	// A barrier's word can look like a lock's, and a condition's wait ends by taking a mutex.
	if (wait->kind == PROFILE_OBJECT_LOCK && kind != PROFILE_OBJECT_BARRIER)
		return PROFILE_OBJECT_LOCK;
	return kind ?: PROFILE_OBJECT_FUTEX;
}

bool object_is_surely_lock(const struct profile *profile, const struct profile_wait *wait)
{
	return profile_object_is_lock(
		is_bare_futex(wait) ? kind_of_futex(profile, wait->activity.stack) : wait->kind);
}
