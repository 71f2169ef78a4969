#include "events/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "events/perf_open.h"

struct error *ring_open(struct ring *ring, int cpu, uint32_t size, uint32_t watermark)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_DUMMY);
	attr.disabled = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = watermark;
	AUTO(close) int fd = perf_event_open_on(&attr, getpid(), cpu);
	if (fd < 0)
		return perf_event_refusal(errno);
	TRY(ring_map(ring, fd, size));
	ring->owns_fd = TAKE_FD(fd) >= 0;
	return NULL;
}

struct error *ring_map(struct ring *ring, int fd, uint32_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		struct error *err = error_system(errno, "mapping a perf_event ring");
		if (err->code == ERROR_SYSTEM && (err->errnum == EPERM || err->errnum == ENOMEM))
			err->code = ERROR_LIMIT;
		return err;
	}
	*ring = (struct ring){
		.fd = fd, .control = (void *)memory, .data = memory + page, .size = size};
	return NULL;
}

void ring_close(struct ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, ring->data + ring->size - (const uint8_t *)ring->control);
	if (ring->owns_fd)
		close(ring->fd);
	*ring = (struct ring){0};
}

void ring_refresh(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t ring_word(const struct ring *ring, size_t offset)
{
	uint64_t word;
	memcpy(&word, ring->data + ((ring->tail + offset) & (ring->size - 1)), sizeof(word));
	return word;
}

size_t ring_peek(const struct ring *ring, struct perf_event_header *header)
{
	if (ring->tail == ring->head)
		return 0;
	uint64_t word = ring_word(ring, 0);
	memcpy(header, &word, sizeof(*header));
	return header->size;
}

struct bytes ring_record(const struct ring *ring, size_t size, uint8_t *spare)
{
	size_t offset = ring->tail & (ring->size - 1), before_end = ring->size - offset;
	if (size <= before_end)
		return (struct bytes){ring->data + offset, size};
	memcpy(spare, ring->data + offset, before_end);
	memcpy(spare + before_end, ring->data, size - before_end);
	return (struct bytes){spare, size};
}

void ring_prefetch(const struct ring *ring, size_t offset, size_t size)
{
	enum { CACHE_LINE = 64 };
	uint64_t end = MIN(ring->tail + offset + size, ring->head);
	for (uint64_t at = ring->tail + offset; at < end; at += CACHE_LINE)
		prefetch(ring->data + (at & (ring->size - 1)));
}

void ring_consume(struct ring *ring, size_t size)
{
	ring->tail += size;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
