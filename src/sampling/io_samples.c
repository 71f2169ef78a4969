#include "sampling/io_samples.h"

#include "recorder/raw_wait.h"
#include "sampling/perf/kernel/site_search.h"

/* A sample with the kernel's frames does not name its call, but the code that made it does. */
static const char *call_from_code(const struct recorder *recorder, const struct raw_event *event)
{
	const struct unwind_registers *registers = &event->sample.registers;
	const struct address_space *space = recorder_address_space(recorder, event->pid);
	uint64_t site_addr = syscall_site_latest(registers);
	struct syscall_site site;
	return space && site_addr + HOST_SYSCALL_SIZE == registers->value[ARCH_PC] &&
			       site_search_at(address_space_find(space, site_addr), site_addr,
					      &site) &&
			       !site.is_shared
		       ? syscall_name(site.number)
		       : NULL;
}

struct error *io_samples_take(struct descriptor_watch *descriptors, struct recorder *recorder,
			      const struct raw_event *event)
{
	const struct raw_sample *sample = &event->sample;
	if (sample->state == PROFILE_STATE_KERNEL || sample->kernel_depth)
		descriptor_watch_survey(descriptors, event->pid, event->tid);
	if (sample->wait || sample->event || sample->is_32bit ||
	    (sample->state != PROFILE_STATE_SYSTEM && !sample->kernel_depth))
		return recorder_take(recorder, event);
	struct raw_wait wait = {.object = {.kind = PROFILE_OBJECT_DESCRIPTOR, .name = ""},
				.call = sample->kernel_depth ? call_from_code(recorder, event)
							     : NULL};
	int fd;
	enum call_target target =
		wait_object_target(wait.call ?: sample->syscall, &sample->registers, &fd);
	bool is_by_perf = sample->kernel_depth || sample->weight_kind == RAW_WEIGHT_ESTIMATED;
	if ((target == CALL_ON_DESCRIPTOR || target == CALL_ON_SOCKET) && !sample->is_resent &&
	    (!is_by_perf || registers_keep_first_argument()))
		wait.object =
			descriptor_watch_find(descriptors, event->pid, event->tid, fd, event->time);
	if (target == CALL_ON_SOCKET && wait.object.kind == PROFILE_OBJECT_DESCRIPTOR)
		wait.object.kind = PROFILE_OBJECT_SOCKET;
	struct raw_event described = *event;
	described.sample.wait = target == CALL_ON_OTHER ? NULL : &wait;
	return recorder_take(recorder, &described);
}
