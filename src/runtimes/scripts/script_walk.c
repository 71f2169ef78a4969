#include "runtimes/scripts/script_walk.h"

#include "unwind/sample.h"

// A call that is this near to the sample may be just beginning or ending, and so have no run.
enum { INNERMOST_FRAMES = 2 };

static void free_cache(struct script_walk *walk)
{
	if (walk->cache)
		walk->cache_owner->free_cache(TAKE(walk->cache));
}

void script_walk_fini(struct script_walk *walk)
{
	free_cache(walk);
	vec_fini(&walk->runs);
	vec_fini(&walk->frames);
	vec_fini(&walk->woven);
}

static bool holds(struct address_range range, uint64_t bias, struct unwind_frame frame)
{
	return frame.runtime_addr - bias - range.start < range.end - range.start;
}

bool script_walk_is_needed(const struct address_space *space, const struct unwind_stack *stack)
{
	if (!space->interpreter || !stack->count)
		return false;
	for (size_t i = 0; i < stack->count; i++)
		if (holds(space->interpreter->code, space->interpreter_bias, stack->frames[i]))
			return true;
	return stack->end != STACK_COMPLETE;
}

/* The native frame that holds the anchor; their count beyond a cut; or NO_INDEX. Anchors come
 * from the inside out, so the search begins where the last one ended. */
static uint32_t find_host(struct script_walk *walk, uint64_t anchor)
{
	const struct unwind_frame *frames = walk->native.frames;
	uint32_t last = walk->native.count - 1, low = anchor;
	for (uint32_t step = 0; step < last; step++) {
		uint32_t i = (walk->latest_host + step) % last;
		if (low - frames[i].sp < frames[i + 1].sp - frames[i].sp &&
		    holds(walk->interpreter->code, walk->bias, frames[i]))
			return walk->latest_host = i;
	}
	bool is_further_out = low - frames[last].sp <= INT32_MAX;
	return walk->native.end != STACK_COMPLETE && is_further_out ? last + 1 : NO_INDEX;
}

enum anchor_place script_walk_locate(struct script_walk *walk, uint64_t anchor)
{
	uint32_t host = find_host(walk, anchor);
	if (host == NO_INDEX)
		return ANCHOR_ELSEWHERE;
	return host < walk->native.count ? ANCHOR_IN_STACK : ANCHOR_BEYOND_CUT;
}

bool script_walk_push(struct script_walk *walk, uint32_t function, uint32_t line)
{
	if (walk->frames.count + walk->native.count + 1 >= UNWIND_MAX_FRAMES)
		return false;
	walk->lacks_memory |= !vec_push(&walk->frames, script_frame(function, line));
	return !walk->lacks_memory;
}

bool script_walk_end_run(struct script_walk *walk, uint64_t anchor)
{
	uint32_t host = find_host(walk, anchor), count = walk->frames.count - walk->placed_frames;
	if (host == NO_INDEX)
		return !count;
	struct script_run *run = &walk->runs.items[host];
	if (!run->is_placed)
		*run = (struct script_run){.first = walk->placed_frames, .is_placed = true};
	else if (host < walk->native.count || run->first + run->count != walk->placed_frames)
		return false;
	run->count += count;
	walk->placed_frames += count;
	return true;
}

/* Among the native frames from `first` up to `end`. */
static bool has_evaluator_without_run(const struct script_walk *walk, size_t first, size_t end)
{
	// The extent of a cut stack's last frame is unknown, so its run lies beyond the cut.
	for (size_t i = first; i < MIN(end, walk->native.count - 1); i++)
		if (!walk->runs.items[i].is_placed &&
		    holds(walk->interpreter->evaluator, walk->bias, walk->native.frames[i]))
			return true;
	return false;
}

bool script_walk_lacks_run(const struct script_walk *walk, bool counts_innermost)
{
	bool counts_all = counts_innermost || !walk->placed_frames;
	return has_evaluator_without_run(walk, counts_all ? 0 : INNERMOST_FRAMES, SIZE_MAX);
}

/* Calls further out than any run are another fiber's, on whose stack this one was started. */
static bool has_hole(const struct script_walk *walk)
{
	size_t end = walk->runs.count;
	while (end && !walk->runs.items[end - 1].is_placed)
		end--;
	return has_evaluator_without_run(walk, INNERMOST_FRAMES, end);
}

static void put_run(struct script_walk *walk, struct script_run run)
{
	for (uint32_t i = 0; i < run.count; i++)
		walk->woven.items[walk->woven.count++] = walk->frames.items[run.first + i];
}

static struct error *weave(struct script_walk *walk, struct unwind_stack *stack)
{
	walk->woven.count = 0;
	if (!vec_reserve(&walk->woven, stack->count + walk->placed_frames + 1))
		return error_no_memory();
	for (size_t i = 0; i < stack->count; i++) {
		put_run(walk, walk->runs.items[i]);
		walk->woven.items[walk->woven.count++] = stack->frames[i];
	}
	if (vec_last(&walk->runs)->count) {
		walk->woven.items[walk->woven.count++] = unknown_caller;
		put_run(walk, *vec_last(&walk->runs));
	}
	stack->frames = walk->woven.items;
	stack->count = walk->woven.count;
	return NULL;
}

struct error *script_walk_extend(struct script_walk *walk, const struct address_space *space,
				 uint32_t tid, struct unwind_stack *stack)
{
	const struct interpreter *interpreter = walk->interpreter = space->interpreter;
	if (walk->cache_owner != interpreter->ops)
		free_cache(walk);
	walk->cache_owner = interpreter->ops;
	walk->tid = tid;
	walk->bias = space->interpreter_bias;
	walk->native = *stack;
	walk->runs.count = walk->frames.count = walk->placed_frames = walk->latest_host = 0;
	walk->lacks_memory = false;
	if (!vec_resize(&walk->runs, stack->count + 1))
		return error_no_memory();
	remote_begin(&walk->memory, tid);
	bool is_read = interpreter->ops->read(interpreter, walk);
	remote_end(&walk->memory);
	if (walk->lacks_memory)
		return error_no_memory();
	return is_read && !has_hole(walk) ? weave(walk, stack) : NULL;
}
