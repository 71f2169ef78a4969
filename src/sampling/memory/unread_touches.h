/* Only some touches get a live read, which Python's frames and deep stacks need. Each of the others
 * takes the stack of its thread's previous or next one that did: if that is close by in memory, or
 * if both have one stack and it lies between them. Otherwise its stack stays cut. */
#pragma once

#include "recorder/recorder.h"

struct touch_site {
	uint64_t data_addr, runtime_addr;
	bool is_unread;
};

/* `sites` has an item for each of `touches`. */
MUST_USE struct error *unread_touches_fill(activity_list *touches, const struct touch_site *sites);
