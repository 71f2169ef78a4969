/* What a sample under --wall says of the call that its thread is in. */
#pragma once

#include "os/wait_object.h"

struct raw_wait {
	struct wait_object object;
	const char *call; // if the sample does not name it; it must be static

	// Of a blocked thread.
	uint32_t flags;	    // enum profile_wait_flag
	uint64_t count;	    // waits that no earlier sample has stood for
	uint64_t length_ns; // of this one so far
};
