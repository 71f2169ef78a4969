#include "sampling/live_stack.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/procfs.h"

struct reading {
	uint32_t tid;
	uint64_t sp, extent;
	bool is_forbidden;
};

static size_t fetch(void *context, uint64_t runtime_addr, void *buffer, size_t size)
{
	struct reading *reading = context;
	uint64_t distance = MAX(runtime_addr, reading->sp) - MIN(runtime_addr, reading->sp);
	size_t got = procfs_read_memory(reading->tid, runtime_addr, buffer, size);
	reading->is_forbidden |= !got && size && errno == EPERM;
	reading->extent = MAX(reading->extent, distance + got);
	return got;
}

static struct error *name_syscall(struct profile *profile, const struct stopped_thread *thread,
				  profile_string *out)
{
	if (thread->syscall < 0)
		return NULL;
	char numbered[32];
	snprintf(numbered, sizeof(numbered), "syscall_%ld", thread->syscall);
	const char *name = thread->is_32bit ? NULL : syscall_name(thread->syscall);
	return profile_intern_string(profile, name ?: numbered, out);
}

struct error *live_stack_read(struct recorder *recorder, struct map_tracker *maps, uint32_t pid,
			      uint32_t tid, const struct stopped_thread *thread,
			      struct live_stack *out)
{
	struct reading reading = {tid, thread->registers.value[ARCH_SP]};
	struct raw_event event = {RAW_SAMPLE, pid, tid, clock_now(),
				  .sample = {.cpu = NO_INDEX,
					     .is_32bit = thread->is_32bit,
					     .registers = thread->registers,
					     .memory = {.fetch = fetch, .context = &reading}}};
	struct unwind_stack stack;
	bool maps_changed = false;
	TRY(recorder_unwind(recorder, &event, &stack));
	if (maps)
		TRY(map_tracker_verify(maps, pid, tid, &stack, &maps_changed));
	if (maps_changed)
		TRY(recorder_unwind(recorder, &event, &stack));
	out->extent = reading.extent;
	out->is_forbidden = reading.is_forbidden;
	TRY(recorder_intern(recorder, &event, &stack, &out->sample));
	return name_syscall(recorder_tasks(recorder)->profile, thread,
			    &out->sample.activity.syscall);
}
