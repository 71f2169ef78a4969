#include "runtimes/python/frames.h"

// It bounds every list, since any may be a cycle.
enum { MOST_FRAMES = 1 << 17 };

static uint64_t current_frame(const struct python_offsets *at, struct remote_memory *memory,
			      uint64_t state)
{
	return at->current_frame ? remote_word(memory, state + at->current_frame)
				 : remote_word(memory, remote_word(memory, state + at->cframe) +
							       at->cframe_current_frame);
}

static bool is_entry(const struct python_offsets *at, struct remote_memory *memory, uint64_t frame)
{
	enum { OWNED_BY_INTERPRETER = 3 };
	return remote_number(memory, frame + at->owner, 1) >= OWNED_BY_INTERPRETER;
}

uint64_t python_first_anchor(const struct python *python, struct remote_memory *memory,
			     uint64_t state)
{
	const struct python_offsets *at = &python->layout.at;
	if (at->cframe)
		return remote_word(memory, state + at->cframe);
	uint64_t frame = current_frame(at, memory, state);
	for (size_t i = 0; frame && i < MOST_FRAMES && !is_entry(at, memory, frame); i++)
		frame = remote_word(memory, frame + at->previous);
	return frame;
}

static bool walk_by_entries(struct python_codes *codes, const struct python *python,
			    struct script_walk *walk, uint64_t state)
{
	const struct python_offsets *at = &python->layout.at;
	struct remote_memory *memory = &walk->memory;
	uint64_t frame = current_frame(at, memory, state);
	bool was_entry = true;
	for (size_t i = 0; frame && i < MOST_FRAMES; i++) {
		was_entry = is_entry(at, memory, frame);
		if (was_entry ? !script_walk_end_run(walk, frame)
			      : !python_push_frame(codes, python, walk, frame))
			return false;
		frame = remote_word(memory, frame + at->previous);
	}
	return !frame && was_entry;
}

/* In 3.11 a run goes on to where that of the next C frame begins. The last of those is the thread's
 * own, which has none. */
static bool walk_by_cframes(struct python_codes *codes, const struct python *python,
			    struct script_walk *walk, uint64_t state)
{
	const struct python_offsets *at = &python->layout.at;
	struct remote_memory *memory = &walk->memory;
	uint64_t cframe = remote_word(memory, state + at->cframe);
	uint64_t frame = current_frame(at, memory, state);
	for (size_t steps = 0; frame && steps < MOST_FRAMES; steps++) {
		uint64_t outer = remote_word(memory, cframe + at->cframe_previous);
		uint64_t end = remote_word(memory, outer + at->cframe_current_frame);
		for (; frame != end; frame = remote_word(memory, frame + at->previous))
			if (++steps > MOST_FRAMES || !python_push_frame(codes, python, walk, frame))
				return false;
		if (!script_walk_end_run(walk, cframe))
			return false;
		cframe = outer;
	}
	return !frame;
}

/* From this C frame on, the first that belongs to a call of the evaluation function, or 0. The list
 * ends with one inside the thread's state, whose link 3.10 leaves uninitialised. */
static uint64_t next_anchor(const struct python_offsets *at, struct script_walk *walk,
			    uint64_t state, uint64_t cframe)
{
	enum { MOST_OTHERS = 4, STATE_SIZE = 280 }; // each stack of a fiber has one other
	for (size_t i = 0; cframe && cframe - state >= STATE_SIZE && i < MOST_OTHERS; i++) {
		if (script_walk_locate(walk, cframe) != ANCHOR_ELSEWHERE)
			return cframe;
		cframe = remote_word(&walk->memory, cframe + at->cframe_previous);
	}
	return 0;
}

/* In 3.10 each frame has a C frame, but for one that is being entered or left. So the two lists are
 * paired from their outer ends. */
static bool walk_by_pairs(struct python_codes *codes, const struct python *python,
			  struct script_walk *walk, uint64_t state)
{
	const struct python_offsets *at = &python->layout.at;
	struct remote_memory *memory = &walk->memory;
	uint64_t frame = current_frame(at, memory, state);
	uint64_t anchor = next_anchor(at, walk, state, remote_word(memory, state + at->cframe));
	size_t frames = 0, anchors = 0;
	for (uint64_t each = frame; each && frames < MOST_FRAMES; frames++)
		each = remote_word(memory, each + at->previous);
	for (uint64_t each = anchor; each && anchors < MOST_FRAMES; anchors++)
		each = next_anchor(at, walk, state,
				   remote_word(memory, each + at->cframe_previous));
	if (frames == MOST_FRAMES || anchors == MOST_FRAMES)
		return false;
	for (; anchors; anchors--) {
		for (; frames >= anchors; frames--) {
			if (!python_push_frame(codes, python, walk, frame))
				return false;
			frame = remote_word(memory, frame + at->previous);
		}
		if (!script_walk_end_run(walk, anchor))
			return false;
		anchor = next_anchor(at, walk, state,
				     remote_word(memory, anchor + at->cframe_previous));
	}
	return true;
}

bool python_walk_frames(struct python_codes *codes, const struct python *python,
			struct script_walk *walk, uint64_t state)
{
	unsigned minor = python->layout.minor;
	__auto_type walker = minor == 10   ? walk_by_pairs
			     : minor == 11 ? walk_by_cframes
					   : walk_by_entries;
	return walker(codes, python, walk, state) && !walk->memory.failed;
}
