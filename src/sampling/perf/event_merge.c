#include "sampling/perf/event_merge.h"

#include "sampling/perf/decode.h"

void event_merge_fini(struct event_merge *merge)
{
	vec_each(reader, &merge->readers)
		cpu_reader_free(*reader);
	vec_fini(&merge->readers);
	vec_fini(&merge->heap);
}

/* UINT64_MAX if the source is empty. */
static uint64_t oldest_time(const struct merge_source *source)
{
	struct cpu_reader *reader = source->reader;
	if (!source->is_tracking) {
		const struct queued_event *oldest = event_queue_peek(&reader->taken);
		return oldest ? oldest->event.time : UINT64_MAX;
	}
	struct perf_event_header header;
	if (!ring_peek(&reader->rings->tracking, &header))
		return UINT64_MAX;
	return ring_word(&reader->rings->tracking, decode_time_offset(&header)) +
	       reader->context->events->clock_offset;
}

static void sift_down(struct event_merge *merge, uint32_t at)
{
	struct merge_source *heap = merge->heap.items, moved = heap[at];
	for (uint32_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		child += child + 1 < merge->heap.count && heap[child + 1].time < heap[child].time;
		if (moved.time <= heap[child].time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static struct error *build_heap(struct event_merge *merge, uint64_t horizon)
{
	merge->heap.count = 0;
	vec_each(reader, &merge->readers) {
		TRY(cpu_reader_collect(*reader));
		ring_refresh(&(*reader)->rings->tracking);
		for (int is_tracking = 0; is_tracking < 2; is_tracking++) {
			struct merge_source source = {.reader = *reader,
						      .is_tracking = is_tracking};
			source.time = oldest_time(&source);
			if (source.time <= horizon && !vec_push(&merge->heap, source))
				return error_no_memory();
		}
	}
	for (uint32_t at = merge->heap.count / 2; at-- > 0;)
		sift_down(merge, at);
	return NULL;
}

/* The record stays in its ring until the recorder has had it, which is how readers know to wait. */
static struct error *deliver_tracking_record(struct cpu_reader *reader, struct queued_sink sink)
{
	struct ring *ring = &reader->rings->tracking;
	struct perf_event_header header;
	size_t size = ring_peek(ring, &header);
	uint64_t spare[size / sizeof(uint64_t) + 1];
	struct queued_event queued = {0};
	struct error *err = NULL;
	if (perf_events_decode(reader->context->events, ring_record(ring, size, (uint8_t *)spare),
			       &queued.event, &queued.role))
		err = sink.take(sink.context, &queued);
	ring_consume(ring, size);
	return err;
}

static struct error *deliver_queued(struct cpu_reader *reader, struct queued_sink sink)
{
	struct error *err = sink.take(sink.context, event_queue_peek(&reader->taken));
	event_queue_pop(&reader->taken);
	return err;
}

struct error *event_merge_deliver(struct event_merge *merge, uint64_t horizon,
				  struct queued_sink sink)
{
	TRY(build_heap(merge, horizon));
	for (struct merge_source *first = merge->heap.items;
	     merge->heap.count && first->time <= horizon;) {
		TRY(first->is_tracking ? deliver_tracking_record(first->reader, sink)
				       : deliver_queued(first->reader, sink));
		first->time = oldest_time(first);
		sift_down(merge, 0);
	}
	return NULL;
}
