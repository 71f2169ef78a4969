/* Puts the frames of interpreted code into a native stack, each run of them inside the native frame
 * that runs it. Interpreters only hand frames and anchors to a walk: see interpreter.h. */
#pragma once

#include "process/address_space.h"
#include "runtimes/scripts/interpreter.h"
#include "runtimes/scripts/remote_memory.h"
#include "runtimes/scripts/script_functions.h"

/* Of the frames that one native frame runs. */
struct script_run {
	uint32_t first, count;
	bool is_placed;
};

/* Set memory.read, and zero the rest. One thread at a time, for any number of samples. */
struct script_walk {
	// For the interpreter.
	struct remote_memory memory;
	uint32_t tid;
	uint64_t bias; // of its file
	void *cache;   // its own, and NULL at first
	bool lacks_memory;

	// Private.
	const struct interpreter *interpreter;
	const struct interpreter_ops *cache_owner;
	struct unwind_stack native;
	VEC(struct script_run) runs; // by native frame, and one more for all beyond a cut
	VEC(struct unwind_frame) frames, woven;
	uint32_t placed_frames, latest_host;
};

void script_walk_fini(struct script_walk *walk);

/* Whether an interpreter may have frames to add to this native stack. */
bool script_walk_is_needed(const struct address_space *space, const struct unwind_stack *stack);

/* For a thread that holds still. If its frames make no sense, the stack stays as it is. The result
 * is valid until the next call. */
MUST_USE struct error *script_walk_extend(struct script_walk *walk,
					  const struct address_space *space, uint32_t tid,
					  struct unwind_stack *stack);

/* ---- For interpreters, whose frames come innermost first ---- */

enum anchor_place {
	ANCHOR_ELSEWHERE,
	ANCHOR_IN_STACK,   // in a frame of the interpreter
	ANCHOR_BEYOND_CUT, // further out than the native stack goes; or in another thread's
};

enum anchor_place script_walk_locate(struct script_walk *walk, uint64_t anchor);

/* Both are false if the walk cannot go on. */
MUST_USE bool script_walk_push(struct script_walk *walk, uint32_t function, uint32_t line);

/* Makes a run of the frames that were pushed since the last. */
MUST_USE bool script_walk_end_run(struct script_walk *walk, uint64_t anchor);

/* Whether some call of the evaluation function still has no run. The innermost often has
 * none, while it begins or ends. */
bool script_walk_lacks_run(const struct script_walk *walk, bool counts_innermost);
