/* Names the kernel's frames in a perf.data: by the running kernel's symbols if it is the same
 * build, or by the copy in perf's cache. */
#pragma once

#include "import/perf/files.h"

/* The kernel's own code, and where one of its symbols lay. Zero if the file does not say. */
struct perf_kernel {
	uint64_t start, end, symbol_address;
	char symbol[32]; // as it ends a line of kallsyms
	uint8_t build_id[BUILD_ID_MAX];
	size_t build_id_size;
};

/* Takes note of a mapping of the kernel's. */
void perf_kernel_map(struct perf_kernel *kernel, const struct raw_map *map);

/* Gives every frame of the kernel a location, if only one without a name. */
MUST_USE struct error *perf_kernel_name_frames(const struct perf_kernel *kernel,
					       const struct perf_header *header,
					       struct profile *profile);
