#include "arch/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

/* Jumps into other functions are followed too, since they may come back. This bounds that work. */
#define MAX_DETOUR 256

struct sweeper {
	const struct arch *arch;
	struct bytes code;
	uint8_t sizes[SWEEP_MAX_FUNCTION]; // of the instructions reached, by offset
	uint16_t pending[SWEEP_MAX_FUNCTION];
	size_t pending_count, reached_end;
};

struct sweeper *sweeper_new(const struct arch *arch)
{
	struct sweeper *sweeper = calloc(1, sizeof(*sweeper));
	if (sweeper)
		sweeper->arch = arch;
	return sweeper;
}

static struct bytes code_at(const struct sweeper *sweeper, size_t offset)
{
	return bytes_slice(sweeper->code, offset, sweeper->code.size - offset);
}

static size_t skip_padding(const struct sweeper *sweeper, size_t offset)
{
	for (unsigned size = 1; size && offset < sweeper->code.size && !sweeper->sizes[offset];
	     offset += size)
		size = sweeper->arch->read_padding(code_at(sweeper, offset));
	return offset;
}

/* Marks the instructions of one path, and returns how many were new. */
static size_t follow(struct sweeper *sweeper, size_t offset)
{
	size_t count = 0;
	for (bool goes_on = true; goes_on && offset < sweeper->code.size && !sweeper->sizes[offset];
	     count++) {
		struct flow flow = sweeper->arch->read_flow(code_at(sweeper, offset));

		sweeper->sizes[offset] = flow.size;
		offset += flow.size;
		sweeper->reached_end = MAX(sweeper->reached_end, offset);
		if ((flow.kind == FLOW_JUMP || flow.kind == FLOW_BRANCH) &&
		    offset + flow.offset < sweeper->code.size)
			sweeper->pending[sweeper->pending_count++] = offset + flow.offset;
		goes_on = flow.kind != FLOW_JUMP && flow.kind != FLOW_END;
	}
	return count;
}

/* Extends a run over all that has been reached, across the padding before loops. `next` is the
 * first instruction after it, and so is the result. */
static size_t extend(const struct sweeper *sweeper, size_t next, size_t *end)
{
	while (next < sweeper->code.size && sweeper->sizes[next]) {
		*end = next + sweeper->sizes[next];
		next = skip_padding(sweeper, *end);
	}
	return next;
}

struct swept_function sweeper_next(struct sweeper *sweeper, struct bytes code)
{
	memset(sweeper->sizes, 0, sweeper->reached_end);
	sweeper->code = (struct bytes){code.data, MIN(code.size, SWEEP_MAX_FUNCTION)};
	sweeper->reached_end = sweeper->pending_count = 0;

	size_t start = skip_padding(sweeper, 0), reached = follow(sweeper, start);
	size_t end = start, next = extend(sweeper, start, &end);
	for (size_t i = 0; i < sweeper->pending_count; i++) {
		size_t target = sweeper->pending[i];
		if (target > next && reached > end - start + MAX_DETOUR)
			continue;
		reached += follow(sweeper, target);
		// The target may lie in what was taken for padding.
		next = extend(sweeper, target >= end && target < next ? target : next, &end);
	}
	return (struct swept_function){start, end};
}
