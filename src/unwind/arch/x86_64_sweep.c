#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "unwind/arch/sweep.h"
#include "unwind/arch/x86_64_decoder.h"

/* Jumps into other functions are followed too, since they may come back. This bounds that work. */
#define MAX_DETOUR 256

struct sweeper {
	struct decoder *decoder;
	struct bytes code;
	uint64_t addr;
	uint8_t sizes[SWEEP_MAX_FUNCTION]; // of the instructions reached, by offset
	uint16_t pending[SWEEP_MAX_FUNCTION];
	size_t pending_count, reached_end;
};

struct sweeper *sweeper_new(void)
{
	struct sweeper *sweeper = calloc(1, sizeof(*sweeper));
	if (sweeper && (sweeper->decoder = decoder_new()))
		return sweeper;
	free(sweeper);
	return NULL;
}

void sweeper_free(struct sweeper *sweeper)
{
	if (sweeper)
		decoder_free(sweeper->decoder);
	free(sweeper);
}

static struct instruction read_at(const struct sweeper *sweeper, size_t offset)
{
	return decoder_read(sweeper->decoder,
			    bytes_slice(sweeper->code, offset, sweeper->code.size - offset),
			    sweeper->addr + offset);
}

static size_t skip_padding(const struct sweeper *sweeper, size_t offset)
{
	while (offset < sweeper->code.size && !sweeper->sizes[offset]) {
		if (!sweeper->code.data[offset]) { // what linkers fill gaps with
			offset++;
			continue;
		}
		struct instruction instruction = read_at(sweeper, offset);
		if (!instruction.is_padding)
			break;
		offset += instruction.size;
	}
	return offset;
}

/* Marks the instructions of one path, and returns how many were new. */
static size_t follow(struct sweeper *sweeper, size_t offset)
{
	size_t count = 0;
	for (bool goes_on = true; goes_on && offset < sweeper->code.size && !sweeper->sizes[offset];
	     count++) {
		struct instruction instruction = read_at(sweeper, offset);
		enum operation operation = instruction.operation;

		sweeper->sizes[offset] = instruction.size ?: 1;
		offset += sweeper->sizes[offset];
		sweeper->reached_end = MAX(sweeper->reached_end, offset);
		if ((operation == OPERATION_JUMP || operation == OPERATION_BRANCH) &&
		    offset + instruction.offset < sweeper->code.size)
			sweeper->pending[sweeper->pending_count++] = offset + instruction.offset;
		goes_on = operation != OPERATION_JUMP && operation != OPERATION_DISPATCH &&
			  operation != OPERATION_RETURN && operation != OPERATION_STOP;
	}
	return count;
}

/* Extends a run over all that has been reached, across the padding before loops. */
static size_t extend(const struct sweeper *sweeper, size_t end)
{
	for (size_t next;
	     (next = skip_padding(sweeper, end)) < sweeper->code.size && sweeper->sizes[next];)
		end = next + sweeper->sizes[next];
	return end;
}

struct swept_function sweeper_next(struct sweeper *sweeper, struct bytes code, uint64_t addr)
{
	memset(sweeper->sizes, 0, sweeper->reached_end);
	sweeper->code = (struct bytes){code.data, MIN(code.size, SWEEP_MAX_FUNCTION)};
	sweeper->addr = addr;
	sweeper->reached_end = sweeper->pending_count = 0;

	size_t start = skip_padding(sweeper, 0), reached = follow(sweeper, start);
	size_t end = extend(sweeper, start);
	for (size_t next = 0; next < sweeper->pending_count; next++) {
		size_t target = sweeper->pending[next];
		if (target > skip_padding(sweeper, end) && reached > end - start + MAX_DETOUR)
			continue;
		reached += follow(sweeper, target);
		end = extend(sweeper, end);
	}
	return (struct swept_function){start, end};
}
