/* Reads many small objects from a thread's process, in few system calls.
 *
 * Memory is fetched in blocks, which last for one sample. A thread's next sample needs mostly the
 * same blocks, so all of those are fetched in one call before it begins. Failure is sticky, as in a
 * cursor: what cannot be read gives zeroes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

enum {
	REMOTE_BLOCK_SIZE = 1024,
	REMOTE_MOST_BLOCKS = 256,
	REMOTE_SLOTS = 4 * REMOTE_MOST_BLOCKS,
	REMOTE_THREADS = 32,
};

/* As procfs_read_ranges. */
typedef size_t remote_read_fn(uint32_t tid, const struct iovec *ranges, size_t count, void *buffer,
			      size_t size);

/* Set `read`, and zero the rest. */
struct remote_memory {
	remote_read_fn *read;
	bool failed; // its user may clear this, and go on

	// Private.
	uint32_t tid, count;
	uint16_t slots[REMOTE_SLOTS]; // the number of a block plus 1, by the hash of its address
	uint64_t runtime_addrs[REMOTE_MOST_BLOCKS];
	bool is_used[REMOTE_MOST_BLOCKS];
	struct remote_history {
		uint32_t tid, count;
		uint64_t runtime_addrs[REMOTE_MOST_BLOCKS]; // ascending
	} history[REMOTE_THREADS];
	uint8_t blocks[REMOTE_MOST_BLOCKS][REMOTE_BLOCK_SIZE];
};

/* Around the reads of one sample. */
void remote_begin(struct remote_memory *memory, uint32_t tid);
void remote_end(struct remote_memory *memory);

void remote_read(struct remote_memory *memory, uint64_t runtime_addr, void *out, size_t size);

/* An unsigned integer of up to 8 bytes. */
uint64_t remote_number(struct remote_memory *memory, uint64_t runtime_addr, size_t size);

static inline uint64_t remote_word(struct remote_memory *memory, uint64_t runtime_addr)
{
	return remote_number(memory, runtime_addr, sizeof(uint64_t));
}
