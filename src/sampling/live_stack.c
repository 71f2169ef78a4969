#include "sampling/live_stack.h"

#include <stdio.h>

#include "base/clock.h"

static size_t fetch(void *context, uint64_t runtime_addr, void *buffer, size_t size)
{
	const struct raw_event *event = context;
	return procfs_read_memory(event->tid, runtime_addr, buffer, size);
}

struct error *live_stack_read(const struct sampler_host *host, uint32_t pid, uint32_t tid,
			      const struct stopped_thread *thread, struct live_stack *out)
{
	out->event = (struct raw_event){
		.kind = RAW_SAMPLE,
		.pid = pid,
		.tid = tid,
		.time = clock_now(),
		.sample = {.cpu = NO_INDEX,
			   .is_32bit = thread->is_32bit,
			   .registers = thread->registers,
			   .memory = {.fetch = fetch, .context = &out->event}},
	};
	bool maps_changed = false;
	TRY(recorder_unwind(host->recorder, &out->event, &out->stack));
	if (host->maps)
		TRY(map_tracker_verify(host->maps, pid, tid, &out->stack, &maps_changed));
	if (maps_changed)
		TRY(recorder_unwind(host->recorder, &out->event, &out->stack));
	TRY(recorder_add_scripts(host->recorder, &out->event, &out->stack));
	out->event.sample.stack = &out->stack;
	if (thread->syscall >= 0) {
		snprintf(out->numbered_call, sizeof(out->numbered_call), "syscall_%ld",
			 thread->syscall);
		out->event.sample.syscall =
			(thread->is_32bit ? NULL : syscall_name(thread->syscall))
				?: out->numbered_call;
	}
	if (host->options->wall) {
		out->wait = (struct raw_wait){
			.object = wait_object_find(pid, tid, thread, out->object_name)};
		out->event.sample.wait = &out->wait;
	}
	return NULL;
}
