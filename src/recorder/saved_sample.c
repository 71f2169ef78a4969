#include "recorder/saved_sample.h"

#include <stdio.h>

void saved_sample_fini(struct saved_sample *saved)
{
	vec_fini(&saved->frames);
	vec_fini(&saved->kernel_chain);
	vec_fini(&saved->object_name);
}

static struct error *save_wait(struct saved_sample *saved, const struct raw_wait *wait)
{
	if (!vec_resize(&saved->object_name, strlen(wait->object.name) + 1))
		return error_no_memory();
	saved->wait = *wait;
	saved->wait.object.name =
		memcpy(saved->object_name.items, wait->object.name, saved->object_name.count);
	return NULL;
}

struct error *saved_sample_set(struct saved_sample *saved, const struct raw_event *event)
{
	const struct raw_sample *sample = &event->sample;
	if (!vec_resize(&saved->frames, sample->stack->count) ||
	    !vec_resize(&saved->kernel_chain, sample->kernel_depth))
		return error_no_memory();
	if (saved->frames.count)
		memcpy(saved->frames.items, sample->stack->frames,
		       saved->frames.count * sizeof(*saved->frames.items));
	if (sample->kernel_depth)
		memcpy(saved->kernel_chain.items, sample->kernel_chain,
		       sample->kernel_depth * sizeof(*sample->kernel_chain));
	snprintf(saved->syscall, sizeof(saved->syscall), "%s", sample->syscall ?: "");
	saved->end = sample->stack->end;
	saved->event = *event;
	return sample->wait ? save_wait(saved, sample->wait) : NULL;
}

struct error *saved_sample_send(const struct saved_sample *saved, uint64_t time, uint64_t weight,
				struct raw_sink sink)
{
	struct unwind_stack stack = {
		.frames = saved->frames.items, .count = saved->frames.count, .end = saved->end};
	struct raw_event event = saved->event;
	event.time = time;
	event.sample.is_resent = time != saved->event.time;
	event.sample.weight = weight;
	event.sample.stack = &stack;
	event.sample.kernel_chain = saved->kernel_chain.items;
	event.sample.syscall = saved->syscall;
	event.sample.wait = event.sample.wait ? &saved->wait : NULL;
	return sink.take(sink.context, &event);
}
