/* A mapping of a process, as the kernel describes it. */
#pragma once

#include "base/bytes.h"

struct raw_map {
	uint64_t start, end, file_offset;
	const char *path;	// as the process sees it, or the kernel's name for the memory
	struct bytes build_id;	// if the kernel read one,
	uint64_t device, inode; // else these
};
