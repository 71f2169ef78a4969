/* What goes into the unwinder and what comes out. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "arch/abi.h"
#include "base/stack_kinds.h"

/* Copies up to `size` bytes of the program's memory and returns how many it got:
 * fewer if it meets a page that cannot be read. */
typedef size_t unwind_read_fn(void *context, uint64_t runtime_addr, void *buffer, size_t size);

/* A thread's stack. The window is read in place and may be empty. Whatever lies
 * outside it is fetched, a few pages at a time; without `fetch`, the stack is
 * cut there. */
struct unwind_memory {
	const uint8_t *window;
	size_t window_size;
	uint64_t window_addr;
	unwind_read_fn *fetch;
	void *context;
};

struct unwind_frame {
	uint64_t runtime_addr; // to look up: a return address has had 1 subtracted
	enum frame_origin origin;
	uint32_t sp; // its low half, which is enough to tell what lies in which frame
};

/* The address of a frame that stands for callers which are not known. */
#define STACK_UNKNOWN_CALLER UINT64_MAX

static const struct unwind_frame unknown_caller = {.runtime_addr = STACK_UNKNOWN_CALLER,
						   .origin = FRAME_FRAME_POINTER};

#define UNWIND_MAX_FRAMES (1u << 20)

struct unwind_stack {
	const struct unwind_frame *frames; // innermost first
	size_t count;			   // at least 1
	enum stack_end end;
	bool may_run_script;  // an interpreter has frames to add, or has added them
	bool is_beyond_copy;  // it was read from live memory too
	uint64_t fingerprint; // of the frames and the end; 0 if none has been taken
};
