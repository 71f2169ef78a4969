/* A run that is over, and whose events are being replayed. Its process ids are now other processes'
 * or another machine's, so the recorder asks this for what it would otherwise find in /proc. */
#pragma once

#include "binary/elf_image.h"
#include "recorder/raw_event.h"

/* The time of a module of which only the path is known. It matches no file's, so that none is taken
 * for it unless the user vouches for that with --sysroot. */
#define MTIME_OF_UNKNOWN_BUILD 1

struct past_run {
	/* The file or vDSO behind a mapping, if the very one can be had. */
	struct error *(*open_file)(void *context, const struct raw_map *map,
				   struct elf_image **out);
	/* A process's perf map, for the caller to close, or -1. */
	int (*open_perf_map)(void *context, uint32_t pid);
	void *context;
};
