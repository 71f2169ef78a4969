/* Finds the files that a perf.data tells of: binaries and perf maps.
 *
 * Each is taken only on evidence that it is the one from the recording. A path is none. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "binary/elf_image.h"
#include "import/conversion.h"
#include "import/perf/header.h"
#include "recorder/raw_event.h"

struct perf_files {
	const struct import *import;
	const struct perf_header *header;
	struct timespec written; // when the perf.data last was; now, for a pipe
	uid_t owner;		 // of the perf.data
};

void perf_files_init(struct perf_files *files, const struct import *import,
		     const struct perf_header *header);

/* Tries the sysroot, the path itself and perf's build-id cache. */
MUST_USE struct error *perf_files_open(const struct perf_files *files, const struct raw_map *map,
				       struct elf_image **out);

/* The process's /tmp/perf-PID.map, for the caller to close, or -1. */
int perf_files_open_map(const struct perf_files *files, uint32_t pid);

bool perf_is_this_machine(const struct perf_header *header);

/* Where perf's cache would have a file of that build. False if there is no such path. */
bool perf_cache_path(struct bytes build_id, const char *name, char out[static PATH_MAX]);
