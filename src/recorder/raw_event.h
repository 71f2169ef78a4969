/* The stream that feeds the recorder: what happened to a program, in the order
 * of time. Live samplers make it, and a test can replay one. Pointers in an
 * event are borrowed for the call that takes it. */
#pragma once

#include "base/error.h"
#include "os/raw_map.h"
#include "unwind/sample.h"

enum raw_kind {
	RAW_FORK, // a new thread or, if pid differs from the parent's, a new process
	RAW_EXEC,
	RAW_RENAME,
	RAW_EXIT, // of one thread
	RAW_MAP,  // of executable memory
	RAW_SAMPLE,
	RAW_LOST,
	RAW_THROTTLED,
	RAW_SWITCH, // the thread began to run, or blocked
};

struct raw_sample {
	uint64_t weight;
	uint32_t cpu;	// or NO_INDEX
	uint16_t event; // a row of the profile's events
	bool is_32bit;
	struct unwind_registers registers; // none are known while there is no user state
	struct unwind_memory memory;
	const uint64_t *kernel_chain; // innermost first
	size_t kernel_depth;
};

struct raw_event {
	enum raw_kind kind;
	uint32_t pid, tid;
	uint64_t time;
	union {
		struct {
			uint32_t pid, tid;
		} parent;	    // RAW_FORK
		const char *name;   // RAW_EXEC, RAW_RENAME
		struct raw_map map; // RAW_MAP
		struct raw_sample sample;
		struct {
			uint64_t count;
			bool are_samples; // and not the events of the other kinds
		} lost;			  // RAW_LOST, RAW_THROTTLED
		bool is_blocked;	  // RAW_SWITCH
	};
};

struct raw_sink {
	struct error *(*take)(void *context, const struct raw_event *event);
	void *context;
};
