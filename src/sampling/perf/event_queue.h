/* One CPU's samples and switches, between its ring and the recorder. A ring reserves a whole stack
 * copy for each sample; here one takes only its frames, or the part of the copy that was filled. */
#pragma once

#include "base/io/buffer.h"
#include "sampling/perf/perf_events.h"

/* What became of reading a sample's stack beyond its copy. */
enum live_read {
	READ_NOT_TRIED, // it is no sample for `preempt`, or its copy was enough
	READ_SKIPPED,	// to save the program's time
	READ_FAILED,	// the thread may have run on
	READ_FORBIDDEN,
	READ_DONE, // the event has the time at which the read ended
};

struct queued_event {
	enum live_read read;
	enum event_role role; // of a sample
	uint64_t sampled_at;

	// Private.
	struct unwind_stack stack;
	size_t size;

	struct raw_event event; // last, since a queue keeps only the part that its kind uses
};

/* Whether the kernel's copy is not enough for a stack. */
static inline bool stack_needs_live_read(const struct unwind_stack *stack)
{
	return stack->end == STACK_CUT_COPY_ENDED || stack->may_run_script;
}

/* Zeroed, it is empty. */
struct event_queue {
	struct buffer bytes;
	size_t taken;
};

void event_queue_fini(struct event_queue *queue);

static inline size_t event_queue_size(const struct event_queue *queue)
{
	return queue->bytes.size - queue->taken;
}

/* Copies the event with all that it points to. False without memory. */
MUST_USE bool event_queue_push(struct event_queue *queue, const struct queued_event *event);

/* Appends all of `from`, and empties that. False without memory. */
MUST_USE bool event_queue_move(struct event_queue *to, struct event_queue *from);

/* The oldest event, or NULL. It is valid until the queue grows. */
struct queued_event *event_queue_peek(struct event_queue *queue);
void event_queue_pop(struct event_queue *queue);
