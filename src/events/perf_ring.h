/* One of the kernel's ring buffers, for one CPU.
 *
 * It belongs to an idle event on our own process, and the program's events are
 * pointed at it. So it lasts however the program's threads come and go. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/bytes.h"
#include "base/error.h"

struct ring {
	int fd; // readable once `watermark` more bytes have been written
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	uint64_t size, head, tail;
	bool owns_fd;
};

/* `size` is a power of two. EPERM or ENOMEM from mmap gives ERROR_LIMIT with that errnum. */
MUST_USE struct error *ring_open(struct ring *ring, int cpu, uint32_t size, uint32_t watermark);

/* The same on an event that stays the caller's. */
MUST_USE struct error *ring_map(struct ring *ring, int fd, uint32_t size);

void ring_close(struct ring *ring);

/* Notices what the kernel has written since. */
void ring_refresh(struct ring *ring);

/* On any thread: the bytes that have been written and not consumed. */
static inline uint64_t ring_backlog(const struct ring *ring)
{
	uint64_t tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - tail;
}

/* The size of the oldest record, or 0 if there is none. */
size_t ring_peek(const struct ring *ring, struct perf_event_header *header);

/* The aligned word at `offset` in the oldest record. */
uint64_t ring_word(const struct ring *ring, size_t offset);

/* The oldest record: in place or, if it wraps round, in `spare` of UINT16_MAX bytes. */
struct bytes ring_record(const struct ring *ring, size_t size, uint8_t *spare);

/* Starts to load `size` bytes from `offset` past the tail. The kernel wrote them long ago. */
void ring_prefetch(const struct ring *ring, size_t offset, size_t size);

/* Gives the oldest record's room back to the kernel. */
void ring_consume(struct ring *ring, size_t size);
