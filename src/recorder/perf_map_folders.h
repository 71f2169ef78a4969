/* Where each process that generates code would write its /tmp/perf-PID.map.
 *
 * Both /tmp and PID are as the process sees them. Some runtimes write the map
 * only as they exit, so we hold on to the folder, which outlasts a container. */
#pragma once

#include "base/containers/id_map.h"
#include "base/error.h"

struct perf_map_folder {
	int folder_fd; // -1 if the process was gone
	uint32_t own_pid, owner_uid;
	uint32_t parent_serial; // of the process whose code it inherited, or NO_INDEX
	uint64_t since_ns;	// by the calendar; an older map is an earlier process's
};

/* Zeroed, it is empty. */
struct perf_map_folders {
	VEC(struct perf_map_folder) map_folders;
	VEC(int) folders;
	struct id_map by_serial;
};

void perf_map_folders_fini(struct perf_map_folders *map_folders);

/* While the process lives, which is known by its serial (see tasks.h). Only the first call for a
 * process does anything. */
MUST_USE struct error *perf_map_folders_add(struct perf_map_folders *map_folders, uint32_t serial,
					    uint32_t pid, uint32_t parent_serial);

typedef VEC(uint32_t) serial_list;

/* Forgets all but these processes, and those whose code they inherited. */
MUST_USE struct error *perf_map_folders_keep_only(struct perf_map_folders *map_folders,
						  const serial_list *serials);

/* The process's map or, if it wrote none, that of the code that it inherited: for the caller to
 * close, or -1. */
int perf_map_folders_open(const struct perf_map_folders *map_folders, uint32_t serial);

/* Its own map, as perf_map_peek opens that, or -1. */
int perf_map_folders_peek(const struct perf_map_folders *map_folders, uint32_t serial);
