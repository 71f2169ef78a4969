#include "sampling/sleeper.h"

#include <errno.h>

#include "os/blocked_thread.h"
#include "symbols/module.h"

struct sleeper sleeper_named(uint32_t pid, uint32_t tid)
{
	return (struct sleeper){.syscall_file = thread_file_named(pid, tid, "syscall"),
				.schedstat_file = thread_file_named(pid, tid, "schedstat")};
}

void sleeper_close(struct sleeper *sleeper)
{
	thread_file_close(&sleeper->syscall_file);
	thread_file_close(&sleeper->schedstat_file);
}

static bool runs_32bit_code(const struct recorder *recorder, uint32_t pid, uint64_t pc)
{
	const struct address_space *space = recorder_address_space(recorder, pid);
	const struct mapping *mapping = space ? address_space_find(space, pc) : NULL;
	return mapping && mapping->module && !module_image(mapping->module)->is_64bit;
}

struct error *sleeper_read(const struct sampler_host *host, struct sleeper *sleeper,
			   struct live_stack *out, enum sleeper_state *state)
{
	uint32_t pid = sleeper->syscall_file.pid, tid = sleeper->syscall_file.tid;
	struct schedstat before, after;
	struct stopped_thread thread;
	*state = SLEEPER_UNKNOWN;
	if (!schedstat_read(&sleeper->schedstat_file, &before))
		return NULL;
	errno = ESRCH;
	if (!blocked_thread_read(&sleeper->syscall_file, &thread)) {
		if (!errno || errno == EACCES || errno == EPERM)
			*state = errno ? SLEEPER_REFUSED : SLEEPER_AWAKE;
		return NULL;
	}
	sleeper->sched = before;
	if (thread.syscall < 0 && procfs_thread_state(pid, tid) == 't')
		return NULL;
	thread.is_32bit = runs_32bit_code(host->recorder, pid, thread.registers.value[ARCH_PC]);
	TRY(live_stack_read(host, pid, tid, &thread, out));
	out->event.sample.state = PROFILE_STATE_BLOCKED;
	if (schedstat_read(&sleeper->schedstat_file, &after) && !schedstat_has_run(&before, &after))
		*state = SLEEPER_READ;
	return NULL;
}
