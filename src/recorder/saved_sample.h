/* A sample that is kept, with its stack, until its weight is known. */
#pragma once

#include "base/containers/vec.h"
#include "recorder/raw_event.h"
#include "recorder/raw_wait.h"

/* Zeroed, it holds none. */
struct saved_sample {
	struct raw_event event;
	enum stack_end end;
	VEC(struct unwind_frame) frames;
	VEC(uint64_t) kernel_chain;
	char syscall[32];
	struct raw_wait wait; // if the event has one
	VEC(char) object_name;
};

void saved_sample_fini(struct saved_sample *saved);

/* Copies a sample that has its `stack`, in place of the one that it held. */
MUST_USE struct error *saved_sample_set(struct saved_sample *saved, const struct raw_event *event);

MUST_USE struct error *saved_sample_send(const struct saved_sample *saved, uint64_t time,
					 uint64_t weight, struct raw_sink sink);
