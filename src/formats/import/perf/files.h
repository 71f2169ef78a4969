/* Finds the files that a perf.data tells of: binaries, perf maps and the kernel's symbols.
 *
 * Each is taken only on evidence that it is the one from the recording. A path is none. */
#pragma once

#include <sys/stat.h>

#include "binary/elf_image.h"
#include "formats/import/conversion.h"
#include "formats/import/perf/header.h"
#include "record/raw_event.h"

struct perf_files {
	const struct import *import;
	const struct perf_header *header;
	struct timespec written; // when the perf.data last was; now, for a pipe
	uid_t owner;		 // of the perf.data

	/* The kernel's own code, and where one of its symbols lay. Zero if the file does not say.
	 */
	struct raw_map kernel;
	char kernel_symbol[32];
	uint8_t kernel_build_id[BUILD_ID_MAX];
};

void perf_files_init(struct perf_files *files, const struct import *import,
		     const struct perf_header *header);

/* Tries the sysroot, the path itself and perf's build-id cache. */
MUST_USE struct error *perf_files_open(const struct perf_files *files, const struct raw_map *map,
				       struct elf_image **out);

/* The process's /tmp/perf-PID.map, for the caller to close, or -1. */
int perf_files_open_map(const struct perf_files *files, uint32_t pid);

/* Takes note of a mapping of the kernel's. */
void perf_files_map_kernel(struct perf_files *files, const struct raw_map *map);

/* Gives every frame of the kernel a location: by the running kernel's symbols if it is the same
 * build, or by the copy in perf's cache, or else one without a name. */
MUST_USE struct error *perf_files_name_kernel(const struct perf_files *files);
