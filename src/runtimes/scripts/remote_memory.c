#include "runtimes/scripts/remote_memory.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "base/containers/hash.h"

/* That of the block, or else the free one where it belongs. */
static uint16_t *slot_of(struct remote_memory *memory, uint64_t block_addr)
{
	uint64_t at = hash_u64(block_addr) % REMOTE_SLOTS;
	while (memory->slots[at] && memory->runtime_addrs[memory->slots[at] - 1] != block_addr)
		at = (at + 1) % REMOTE_SLOTS;
	return &memory->slots[at];
}

static void forget_blocks(struct remote_memory *memory)
{
	memory->count = 0;
	memset(memory->slots, 0, sizeof(memory->slots));
}

/* There must be room for them. */
static void fetch(struct remote_memory *memory, const uint64_t *block_addrs, size_t count)
{
	struct iovec ranges[REMOTE_MOST_BLOCKS];
	size_t range_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!i || block_addrs[i] != block_addrs[i - 1] + REMOTE_BLOCK_SIZE)
			ranges[range_count++] = (struct iovec){(void *)block_addrs[i], 0};
		ranges[range_count - 1].iov_len += REMOTE_BLOCK_SIZE;
	}
	size_t got = memory->read(memory->tid, ranges, range_count, memory->blocks[memory->count],
				  count * REMOTE_BLOCK_SIZE);
	for (size_t i = 0; i < MIN(got / REMOTE_BLOCK_SIZE, count); i++) {
		uint16_t *slot = slot_of(memory, block_addrs[i]);
		memory->runtime_addrs[memory->count] = block_addrs[i];
		memory->is_used[memory->count] = false;
		*slot = ++memory->count;
	}
}

void remote_begin(struct remote_memory *memory, uint32_t tid)
{
	const struct remote_history *history = &memory->history[tid % REMOTE_THREADS];
	memory->tid = tid;
	memory->failed = false;
	forget_blocks(memory);
	if (history->tid == tid && history->count)
		fetch(memory, history->runtime_addrs, history->count);
}

/* Sorts by insertion, since all but the blocks that are new are in order. */
void remote_end(struct remote_memory *memory)
{
	struct remote_history *history = &memory->history[memory->tid % REMOTE_THREADS];
	history->tid = memory->tid;
	history->count = 0;
	for (uint32_t i = 0; i < memory->count; i++) {
		if (!memory->is_used[i])
			continue;
		uint32_t at = history->count++;
		for (; at && history->runtime_addrs[at - 1] > memory->runtime_addrs[i]; at--)
			history->runtime_addrs[at] = history->runtime_addrs[at - 1];
		history->runtime_addrs[at] = memory->runtime_addrs[i];
	}
}

static const uint8_t *find_block(struct remote_memory *memory, uint64_t block_addr)
{
	if (memory->failed)
		return NULL;
	uint16_t number = *slot_of(memory, block_addr);
	if (!number) {
		if (memory->count == REMOTE_MOST_BLOCKS)
			forget_blocks(memory);
		fetch(memory, &block_addr, 1);
		number = *slot_of(memory, block_addr);
	}
	memory->failed = !number;
	if (memory->failed)
		return NULL;
	memory->is_used[number - 1] = true;
	return memory->blocks[number - 1];
}

void remote_read(struct remote_memory *memory, uint64_t runtime_addr, void *out, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (runtime_addr + done) % REMOTE_BLOCK_SIZE;
		const uint8_t *block = find_block(memory, runtime_addr + done - offset);
		if (!block) {
			memset(out, 0, size);
			return;
		}
		part = MIN(size - done, REMOTE_BLOCK_SIZE - offset);
		memcpy((uint8_t *)out + done, block + offset, part);
	}
}

uint64_t remote_number(struct remote_memory *memory, uint64_t runtime_addr, size_t size)
{
	uint64_t raw = 0;
	remote_read(memory, runtime_addr, &raw, MIN(size, sizeof(raw)));
	return le64toh(raw);
}
