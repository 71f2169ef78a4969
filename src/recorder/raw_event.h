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
	RAW_SWITCH,
};

enum raw_switch {
	RAW_SWITCH_IN,
	RAW_SWITCH_PREEMPTED, // off the CPU, and still runnable
	RAW_SWITCH_BLOCKED,
};

/* What a sample's weight means. See time_ledger.h for estimates and excess. */
enum raw_weight {
	RAW_WEIGHT_MEASURED,
	RAW_WEIGHT_ESTIMATED, // a part of the thread's time in the kernel
	RAW_WEIGHT_EXCESS,    // so much of the time without a stack was counted twice
	RAW_WEIGHT_NONE,      // not recorded: it only tells where an OpenMP leader was for so long
	RAW_WEIGHT_TOUCH, // a page fault of `record --memory`, weighed later in sampling/memory/
	RAW_WEIGHT_TOUCH_UNREAD, // its stack needed a live read, and had none
};

struct raw_wait;

struct raw_sample {
	uint64_t weight;
	uint64_t data_addr;  // of a page fault
	uint32_t cpu;	     // or NO_INDEX
	uint16_t event;	     // a row of the profile's events
	uint8_t state;	     // enum profile_state
	uint8_t weight_kind; // enum raw_weight
	bool is_32bit;
	bool is_huge_page;	     // at data_addr, as far as is known
	bool is_resent;		     // its registers are of another moment
	const char *syscall;	     // the name of the call that the thread is in, or NULL
	const struct raw_wait *wait; // what that call works on, or NULL

	// The user's stack comes from the first of these three that is there.
	const struct unwind_stack *stack; // as recorder_unwind gave it
	const uint64_t *user_chain;	  // found by frame pointers; innermost first
	size_t user_depth;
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
		struct {
			enum raw_switch change;
			uint32_t cpu;
			bool is_our_doing; // the recorder took the CPU from it
		};			   // RAW_SWITCH
	};
};

static inline bool raw_weight_is_touch(uint8_t kind)
{
	return kind == RAW_WEIGHT_TOUCH || kind == RAW_WEIGHT_TOUCH_UNREAD;
}

/* Time in a state that has no stack, up to `time`. */
static inline struct raw_event raw_time(uint32_t pid, uint32_t tid, uint64_t time, uint8_t state,
					uint64_t weight)
{
	return (struct raw_event){.kind = RAW_SAMPLE,
				  .pid = pid,
				  .tid = tid,
				  .time = time,
				  .sample = {.weight = weight, .cpu = NO_INDEX, .state = state}};
}

struct raw_sink {
	struct error *(*take)(void *context, const struct raw_event *event);
	void *context;
};
