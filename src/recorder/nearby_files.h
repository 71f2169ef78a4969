/* The files that may once have been mapped where a running process now has other memory. */
#pragma once

#include <limits.h>

#include "base/containers/vec.h"
#include "base/io/buffer.h"
#include "recorder/raw_event.h"

#define NEARBY_FILE_COUNT 3

/* One reading of a process's maps, which serves all the events of a scan. Zeroed, it is ready. */
struct nearby_files {
	uint32_t pid;
	uint64_t time;
	struct buffer text;
	VEC(struct raw_map) maps;
	struct raw_map lost_program; // its first page, if nothing of it is mapped any longer
	char program_path[PATH_MAX];
};

void nearby_files_fini(struct nearby_files *nearby);

/* For a RAW_MAP: a mapping of the file before it, one of the file after it, and the lost program.
 * Each may be NULL, and is valid until the next call. */
MUST_USE struct error *nearby_files_find(struct nearby_files *nearby, const struct raw_event *event,
					 const struct raw_map *out[NEARBY_FILE_COUNT]);
