#include "sampling/perf/event_queue.h"

void event_queue_fini(struct event_queue *queue)
{
	buffer_fini(&queue->bytes);
}

static size_t chain_size(const struct raw_sample *sample)
{
	return sample->kernel_depth * sizeof(*sample->kernel_chain);
}

/* There can be a hundred times as many of these as samples. */
static bool push_switch(struct event_queue *queue, const struct queued_event *event)
{
	size_t size = roundup(offsetof(struct queued_event, event.is_our_doing) + sizeof(bool),
			      sizeof(uint64_t));
	struct queued_event *copy =
		(struct queued_event *)buffer_room(&queue->bytes, sizeof(*copy));
	if (!copy)
		return false;
	memcpy(copy, event, size);
	copy->size = size;
	queue->bytes.size += size;
	return true;
}

/* An event is followed by its kernel chain, and then by its frames or its copy of the stack. */
bool event_queue_push(struct event_queue *queue, const struct queued_event *event)
{
	if (event->event.kind == RAW_SWITCH)
		return push_switch(queue, event);
	const struct raw_sample *sample =
		event->event.kind == RAW_SAMPLE ? &event->event.sample : &(struct raw_sample){0};
	struct bytes user = {sample->memory.window, sample->memory.window_size};
	if (sample->stack)
		user = (struct bytes){(const uint8_t *)sample->stack->frames,
				      sample->stack->count * sizeof(struct unwind_frame)};
	size_t size = sizeof(*event) + chain_size(sample) + roundup(user.size, sizeof(uint64_t));
	struct queued_event *copy = (struct queued_event *)buffer_room(&queue->bytes, size);
	if (!copy)
		return false;
	*copy = *event;
	copy->size = size;
	if (sample->stack)
		copy->stack = *sample->stack;
	if (sample->kernel_depth)
		memcpy(copy + 1, sample->kernel_chain, chain_size(sample));
	if (user.size)
		memcpy((uint8_t *)(copy + 1) + chain_size(sample), user.data, user.size);
	queue->bytes.size += size;
	return true;
}

bool event_queue_move(struct event_queue *to, struct event_queue *from)
{
	size_t left = event_queue_size(to);
	if (left)
		memmove(to->bytes.data, to->bytes.data + to->taken, left);
	to->bytes.size = left;
	to->taken = 0;
	if (left) {
		buffer_put(&to->bytes, from->bytes.data, from->bytes.size);
		from->bytes.size = 0;
	} else {
		struct buffer empty = to->bytes;
		to->bytes = from->bytes;
		from->bytes = empty;
	}
	return !to->bytes.failed;
}

struct queued_event *event_queue_peek(struct event_queue *queue)
{
	if (!event_queue_size(queue))
		return NULL;
	struct queued_event *oldest = (struct queued_event *)(queue->bytes.data + queue->taken);
	struct raw_sample *sample = &oldest->event.sample;
	if (oldest->event.kind != RAW_SAMPLE)
		return oldest;
	sample->kernel_chain = (const uint64_t *)(oldest + 1);
	const void *user = sample->kernel_chain + sample->kernel_depth;
	sample->memory.window = user;
	oldest->stack.frames = user;
	sample->stack = sample->stack ? &oldest->stack : NULL;
	return oldest;
}

void event_queue_pop(struct event_queue *queue)
{
	queue->taken += ((struct queued_event *)(queue->bytes.data + queue->taken))->size;
}
