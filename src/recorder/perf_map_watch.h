/* Gives the lines of a perf map the times that they lack.
 *
 * A runtime appends a line as it makes code, perhaps where other code has been. So a frame gets the
 * map's size at its sample as its generation, and is later named by the lines up to there. To keep
 * frames few, an address keeps its generation until a line comes for code near it. */
#pragma once

#include "base/clock.h"
#include "base/containers/id_map.h"
#include "recorder/perf_map_folders.h"

/* A line counts from the look before it. */
#define PERF_MAP_WATCH_INTERVAL_NS (20 * NS_PER_MS)

/* Zeroed, it has seen no map. */
struct perf_map_watch {
	uint64_t looked_at;
	uint32_t size;		   // of the whole lines at that look
	bool is_behind;		   // the writer keeps a buffer, so its lines come late
	struct id_map generations; // by block of sampled code
};

void perf_map_watch_fini(struct perf_map_watch *watch);

/* Before a sample of the process with that serial. True if generations have changed. */
bool perf_map_watch_advance(struct perf_map_watch *watch, const struct perf_map_folders *folders,
			    uint32_t serial, uint64_t time);

/* 0 while the map tells nothing of time. */
MUST_USE struct error *perf_map_watch_generation(struct perf_map_watch *watch,
						 uint64_t runtime_addr, uint32_t *out);
